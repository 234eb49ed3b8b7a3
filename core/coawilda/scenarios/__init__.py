"""Scenarios, which are stored list options, and the A/B tests between their variants."""
