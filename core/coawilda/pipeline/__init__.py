"""Turns a request into a list: who may be in it, in what order, and why."""
