"""Real processes for the tests and the drills."""
