"""The models. Each is a `base.Model`, found by name in `registry`."""
