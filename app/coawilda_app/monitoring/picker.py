"""Chooses which events live quality looks at."""

import random
from collections.abc import Iterator

PICKS_PER_SECOND = 400  # about as many as the sampler's time budget can pay for


class Picker:
    """Picks events evenly. A time budget alone would take the first of each batch, and those are not typical."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._mean_gap = 1
        self._next = 0  # the place of the next pick, counted from the start of the next batch
        self._since, self._events = 0.0, 0

    def places(self, count: int, received: float) -> Iterator[int]:
        """Which of a batch's events to look at. The gaps follow the rate of events in the last second."""
        if (seconds := abs(received - self._since)) >= 1:
            self._mean_gap = 1 + int(self._events / seconds / PICKS_PER_SECOND)
            self._next = min(self._next, 2 * self._mean_gap - 2)
            self._since, self._events = received, 0
        self._events += count
        self._mean_gap = max(self._mean_gap, self._events // PICKS_PER_SECOND)  # a flood shows before its second is up
        while self._next < count:
            yield self._next
            self._next += self._random.randrange(1, 2 * self._mean_gap)
        self._next -= count
