"""Detection of change in a series of numbers."""
