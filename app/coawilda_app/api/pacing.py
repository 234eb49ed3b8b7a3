"""Keeps a long request from holding up the others."""

import asyncio
from time import perf_counter

_SLICE_SECONDS = 0.001


class Pacer:
    """Await `pause` between the steps of a long job. It gives the event loop a turn about once a millisecond."""

    def __init__(self) -> None:
        self._slice_ends = perf_counter() + _SLICE_SECONDS

    async def pause(self) -> None:
        if perf_counter() > self._slice_ends:
            await asyncio.sleep(0)
            self._slice_ends = perf_counter() + _SLICE_SECONDS
