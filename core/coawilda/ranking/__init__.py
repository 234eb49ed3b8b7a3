"""The default model: a small network that learns to weigh the signals, from choices and from impressions."""
