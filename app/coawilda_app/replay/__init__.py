"""Posts a data set to a service."""
