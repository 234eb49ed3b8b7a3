"""Benchmarks and fault drills. Run each from the repository's root, as `python -m loadtest.NAME`."""
