"""Saving a recommender, opening what earlier releases saved, and relearning from the facts."""
