"""Runs the recommender's rare long calls a slice at a time, with turns for the event loop between."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from threading import Semaphore, Thread
from time import perf_counter

from coawilda.recommender import Recommender
from coawilda_app.pacing import SLICE_SECONDS

AT_ONCE_SECONDS = 0.01
LONGEST_TURN_SECONDS = 0.2


class TooLongError(Exception):
    """A read was given up, and should be made again by `LongCalls.read`."""


def at_once(recommender: Recommender) -> AbstractContextManager[None]:
    """A context in which a list that takes long raises TooLongError. A read changes nothing, so it can start again."""
    return recommender.pausing(_give_up, AT_ONCE_SECONDS)


def _give_up() -> None:
    raise TooLongError


class LongCalls:
    """Short reads go on between the slices of a long call. Writes wait for a long read, whose rows they could spoil."""

    def __init__(self) -> None:
        self._one_read = asyncio.Lock()
        self._no_read = asyncio.Event()
        self._no_read.set()
        self._writers_turn_ends = 0.0

    async def read[Result](self, current: Callable[[], Recommender], call: Callable[[Recommender], Result]) -> Result:
        """`current` gives the recommender, which may be replaced while this waits."""
        async with self._one_read:
            await asyncio.sleep(0)  # a writer that the last read woke goes first
            while (left := self._writers_turn_ends - perf_counter()) > 0:
                await asyncio.sleep(left)
            self._no_read.clear()
            try:
                return await _Sliced(current(), call).run()
            finally:
                self._no_read.set()

    async def write[Result](self, recommender: Recommender, call: Callable[[Recommender], Result]) -> Result:
        return await _Sliced(recommender, call).run(self.wait_to_write)

    async def wait_to_write(self) -> None:
        """Writes then have as long as they waited, so that one long list after another cannot stop all learning."""
        while not self._no_read.is_set():
            began = perf_counter()
            await self._no_read.wait()
            self._writers_turn_ends = perf_counter() + min(perf_counter() - began, LONGEST_TURN_SECONDS)


class _Sliced[Result]:
    """A call in a thread that only serves to keep its stack: it runs while the event loop waits, never beside it."""

    def __init__(self, recommender: Recommender, call: Callable[[Recommender], Result]) -> None:
        self._recommender, self._call = recommender, call
        self._outcome: Future[Result] = Future()
        self._may_go, self._has_stopped = Semaphore(0), Semaphore(0)
        self._turn_ends = 0.0

    async def run(self, before_slice: Callable[[], Awaitable[None]] | None = None) -> Result:
        Thread(target=self._work, name="long call", daemon=True).start()
        try:
            self._take_turn(0)
            while not self._outcome.done():
                began = perf_counter()
                await asyncio.sleep(0)
                away = perf_counter() - began
                if before_slice:
                    await before_slice()
                # As long as the others took. Otherwise a flood of requests would keep it, and the writes, waiting.
                self._take_turn(min(away, LONGEST_TURN_SECONDS))
        finally:
            if not self._outcome.done():  # cancelled; a write must not stay half applied
                self._take_turn(float("inf"))
        return self._outcome.result()

    def _take_turn(self, seconds: float) -> None:
        self._turn_ends = perf_counter() + seconds
        self._may_go.release()
        self._has_stopped.acquire()

    def _work(self) -> None:
        self._may_go.acquire()
        try:
            with self._recommender.pausing(self._pause, SLICE_SECONDS):
                self._outcome.set_result(self._call(self._recommender))
        except BaseException as error:
            self._outcome.set_exception(error)
        finally:
            self._has_stopped.release()

    def _pause(self) -> None:
        if perf_counter() > self._turn_ends:
            self._has_stopped.release()
            self._may_go.acquire()
