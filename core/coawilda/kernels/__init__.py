"""Building blocks for compiled code: decorators, SIMD vectors, ragged arrays and top-k selection."""
