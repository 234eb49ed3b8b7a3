"""Turns a request into a list: retrieve, filter, features, rank, rerank. `pipeline.py` shows them in order."""
