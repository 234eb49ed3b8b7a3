"""What we teach numba: ordinary objects, their methods, and vector instructions."""
