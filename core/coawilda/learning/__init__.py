"""Applies events: enters them in the facts, and passes on to the learners what they should learn."""
