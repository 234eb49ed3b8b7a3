"""Lets a signal work through a history once, although it is asked first to propose and then to describe."""

import numpy as np

from coawilda.native.methods import compiled
from coawilda.steps import HISTORY, Query


class Memo:
    def __init__(self) -> None:
        self._history, self._strengths = np.zeros(HISTORY, np.int32), np.zeros(HISTORY, np.float32)
        self._length = -1

    @compiled
    def forget(self) -> None:
        self._length = -1

    @compiled
    def is_new(self, query: Query) -> bool:
        """Whether this history differs from the last that was asked about."""
        history, strengths, length = self._history, self._strengths, min(len(query.history), HISTORY)
        differs = length != self._length
        for index in range(length):
            differs |= (history[index] != query.history[index]) | (strengths[index] != query.strengths[index])
            history[index], strengths[index] = query.history[index], query.strengths[index]
        self._length = length
        return differs
