"""Faults, inflicted on real processes. A drill raises AssertionError, or returns what it saw."""
