"""Filters on item attributes: their language, the index that answers them, and a cache of the answers."""
