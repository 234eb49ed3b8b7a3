"""Moves data between files and a running service: events and catalogues in, and lists out."""
