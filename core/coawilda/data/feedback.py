"""Interaction types: their codes, which are facts, and their weights, which are settings."""

from collections.abc import Iterable, Mapping

import numpy as np

_MOST_TYPES = 4096


class Feedback:
    def __init__(self, weights: Mapping[str, float], names: Iterable[str] = ()) -> None:
        self._configured = weights
        self.names: list[str] = []
        self.codes: dict[str, int] = {}
        self.weights = np.zeros(0, np.float32)  # by code
        for name in names:
            self._add(name)

    def code(self, name: str) -> int:
        if name not in self.codes and len(self.names) >= _MOST_TYPES:
            # A flood of made-up names must not turn a later dislike into a liking.
            name = name.lower() if name.lower() in self._configured else "other"
        if name not in self.codes:
            self._add(name)
        return self.codes[name]

    def _add(self, name: str) -> None:
        self.codes[name] = len(self.names)
        self.names.append(name)
        self.weights = np.append(self.weights, np.float32(self._configured.get(name.lower(), 1)))
