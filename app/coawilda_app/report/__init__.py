"""Shows what `evaluate` and `tune` found, in a terminal and as a page."""
