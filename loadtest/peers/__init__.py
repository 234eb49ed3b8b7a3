"""What the benchmarks measure us against."""
