"""Remembers that something was erased, without remembering what it was."""

from itertools import islice

import numpy as np

from coawilda.data.ids import long_hash
from coawilda.kernels.arrays import State


class Tombstones:
    """The hashes of erased ids, each with the time of erasure. Past a limit, the oldest go."""

    def __init__(self) -> None:
        self._times: dict[int, float] = {}
        self.latest = -np.inf

    def add(self, name: str, time: float, limit: int) -> None:
        key = long_hash(name)
        self._times[key] = max(time, self._times.pop(key, time))
        self.latest = max(self.latest, time)
        if len(self._times) > limit:
            for oldest in list(islice(self._times, len(self._times) - limit + limit // 64)):
                del self._times[oldest]

    def discard(self, name: str) -> None:
        if self._times:
            self._times.pop(long_hash(name), None)

    def covers(self, name: str, time: float = -np.inf) -> bool:
        """Whether this was erased at that time or later."""
        erased = self._times.get(long_hash(name)) if self._times else None
        return erased is not None and time <= erased

    def state(self) -> State:
        return {"hashes": np.fromiter(self._times, np.uint64), "times": np.fromiter(self._times.values(), np.float64)}

    def restore(self, state: State) -> None:
        self._times = dict(zip(state["hashes"].tolist(), state["times"].tolist(), strict=True))
        self.latest = float(state["times"].max(initial=-np.inf))
