"""The default model: signals that describe each candidate, and a small network that learns to weigh them."""
