"""Keeps a long request from holding up the others."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from time import perf_counter
from typing import TypeVar

_SLICE_SECONDS = 0.001
_LARGEST_GROUP = 32

Part = TypeVar("Part")


class Pacer:
    """Await `pause` between the steps of a long job. It gives the event loop a turn about once a millisecond."""

    def __init__(self) -> None:
        self._slice_ends = perf_counter() + _SLICE_SECONDS

    async def pause(self) -> None:
        if perf_counter() > self._slice_ends:
            await asyncio.sleep(0)
            self._slice_ends = perf_counter() + _SLICE_SECONDS


async def paced_groups(parts: Sequence[Part]) -> AsyncIterator[Sequence[Part]]:
    """Groups that take the caller a millisecond or two each, with a turn for the event loop between them."""
    done, size = 0, 1
    while done < len(parts):
        started = perf_counter()
        yield parts[done : done + size]
        is_quick = perf_counter() - started < 2 * _SLICE_SECONDS
        done, size = done + size, min(size + 1, _LARGEST_GROUP) if is_quick else max(size // 2, 1)
        await asyncio.sleep(0)
