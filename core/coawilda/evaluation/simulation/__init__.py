"""Simulated sites, whose visitors can click only what they are shown."""
