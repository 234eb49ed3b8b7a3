"""Tells a retry from a new event."""

from array import array

import numpy as np

from coawilda.data.ids import long_hash
from coawilda.kernels.arrays import State

_SHARDS = 127  # one large set would now and then be rebuilt whole, which would hold up every request


class EventIds:
    """Hashes of the latest event ids. Among a million, two collide about once in 10^13 events."""

    def __init__(self) -> None:
        self._queue = array("Q")
        self._oldest = 0  # where the window starts in the queue
        self._shards: list[set[int]] = [set() for _ in range(_SHARDS)]

    def __contains__(self, event_id: str) -> bool:
        hashed = long_hash(event_id)
        return hashed in self._shards[hashed % _SHARDS]

    def admit(self, hashed: int, window: int) -> bool:
        """Remember an id by its `long_hash`, and say whether it is new."""
        shard = self._shards[hashed % _SHARDS]
        if hashed in shard:
            return False
        shard.add(hashed)
        self._queue.append(hashed)
        while len(self._queue) - self._oldest > window:
            oldest = self._queue[self._oldest]
            self._shards[oldest % _SHARDS].remove(oldest)
            self._oldest += 1
        if self._oldest > window // 4:
            del self._queue[: self._oldest]
            self._oldest = 0
        return True

    def state(self) -> State:
        return {"hashes": np.array(self._queue[self._oldest :], np.uint64)}

    def restore(self, state: State) -> None:
        self._queue = array("Q", state["hashes"].tobytes())
        for hashed in self._queue:
            self._shards[hashed % _SHARDS].add(hashed)


def tag_of(hashed: int) -> int:
    """The part of an id's hash that a history keeps. It is never 0."""
    return hashed % 65535 + 1
