"""Keeps a long job from holding up the event loop."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from time import perf_counter, thread_time

SLICE_SECONDS = 0.001
_GROUP_SECONDS = 0.002
_LARGEST_GROUP = 32
_TURNS_OF_A_REQUEST = 4


async def give_way(worked_seconds: float) -> None:
    """After a long step the event loop has several turns. Otherwise a request would wait for one step at each."""
    for _ in range(max(1, int(min(worked_seconds / SLICE_SECONDS, _TURNS_OF_A_REQUEST)))):
        await asyncio.sleep(0)


class Pacer:
    """Await `pause` between the steps of a long job. It gives the event loop a turn about once a millisecond."""

    def __init__(self) -> None:
        self._slice_ends = perf_counter() + SLICE_SECONDS

    async def pause(self) -> None:
        if (overrun := perf_counter() - self._slice_ends) > 0:
            await give_way(SLICE_SECONDS + overrun)
            self._slice_ends = perf_counter() + SLICE_SECONDS


class RunLimit:
    """How much work fits a slice, going by how long the latest runs took."""

    def __init__(self, weight: int, most: int) -> None:
        self.weight, self._most = weight, most

    def adjust(self, weight: int, share_of_slice: float) -> None:
        if share_of_slice > 1:
            # By half at most: one slow call may only mean that a table had to grow.
            self.weight = max(1, self.weight // 2, min(self.weight, int(weight / share_of_slice)))
        elif weight >= self.weight and share_of_slice < 0.75:
            self.weight = min(self._most, self.weight + 1 + self.weight // 3)


async def paced_groups[Part](parts: Sequence[Part]) -> AsyncIterator[Sequence[Part]]:
    """Groups that take the caller a millisecond or two each, with a turn for the event loop between them."""
    done, limit = 0, RunLimit(1, _LARGEST_GROUP)
    while group := parts[done : done + limit.weight]:
        began = thread_time()
        yield group
        seconds = thread_time() - began
        limit.adjust(len(group), seconds / _GROUP_SECONDS)
        done += len(group)
        await give_way(seconds)
