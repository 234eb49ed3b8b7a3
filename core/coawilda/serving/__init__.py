"""Makes each kind of list, from the options of a caller to ids, scores and reasons."""
