"""Streams of events, from files, from data frames, or generated."""
