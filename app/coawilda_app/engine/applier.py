"""Applies events in slices so short that reads hardly wait."""

import asyncio
import logging
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from time import perf_counter, thread_time
from typing import TypeAlias

from coawilda.events import Event, Interaction, Item, ItemPatch
from coawilda.recommender import Recommender
from coawilda.writer import Applied
from coawilda_app.engine.crew import Crew

log = logging.getLogger(__name__)

ApplyHook: TypeAlias = Callable[[Recommender, Sequence[Event], float], Applied]

LIVE_SLICE_SECONDS = 0.001
RECOVERY_SLICE_SECONDS = 0.05  # only health checks are answered then
_MAX_RUN = 4096
_SWAMPED_SECONDS = 0.01
_LONGEST_TURN_SECONDS = 0.2


class Applier:
    def __init__(self, crew: Crew) -> None:
        self.hook: ApplyHook | None = None
        self.retraining_seconds = 0.0
        self.last_retraining_seconds: float | None = None
        self._crew = crew
        self._run_length = 16  # interactions that fit a slice, going by the latest ones
        self._spent = 0.0  # since the event loop last had a turn; below 0 after it took a long one
        self._long_turn_ends = 0.0

    async def apply(
        self, recommender: Recommender, writes: Sequence[Sequence[Event]], received: float, live: bool
    ) -> list[int]:
        """Apply the writes in order, and return the number of duplicates in each."""
        events = list(chain.from_iterable(writes))
        ends = list(accumulate(map(len, writes)))
        duplicates = [0] * len(writes)
        apply = self.hook if live and self.hook else Recommender.apply
        budget = LIVE_SLICE_SECONDS if live else RECOVERY_SLICE_SECONDS
        if perf_counter() > self._long_turn_ends:  # what a past flood left over must not hold up reads now
            self._spent = max(self._spent, 0.0)
        start = 0
        while start < len(events):
            if self._spent >= budget / 2:
                await self._give_way()
            if isinstance(events[start], Item | ItemPatch):
                await self._retrain(recommender)
            write = bisect_right(ends, start)
            run = self._run(events, start)
            if start + len(run) > ends[write] and _has_duplicates(recommender, run):
                run = run[: ends[write] - start]  # `apply` only gives a total

            began = thread_time()  # by the wall clock, a busy machine would shrink the runs and get busier
            duplicates[write] += apply(recommender, run, received).duplicates
            seconds = thread_time() - began
            self._spent += seconds
            if type(run[0]) is Interaction:
                self._fit_run_length(len(run), seconds / budget)
            start += len(run)
        return duplicates

    def slow_start(self) -> None:
        self._run_length = 16

    async def _give_way(self) -> None:
        """If requests swamp the event loop, take as long as they did. Otherwise a flood would stop all learning."""
        began = thread_time()
        await asyncio.sleep(0)
        away = thread_time() - began
        self._spent = -min(away, _LONGEST_TURN_SECONDS) if away > _SWAMPED_SECONDS else 0.0
        self._long_turn_ends = perf_counter() - self._spent

    def _run(self, events: list[Event], start: int) -> list[Event]:
        """Interactions go together. Any other event costs far more, and goes alone."""
        run = events[start : start + self._run_length]
        for index, event in enumerate(run):
            if type(event) is not Interaction:
                return run[: index or 1]
        return run

    def _fit_run_length(self, length: int, share_of_budget: float) -> None:
        if share_of_budget > 1:
            # By half at most: one slow call may only mean that a table had to grow.
            self._run_length = max(1, self._run_length // 2, min(self._run_length, int(length / share_of_budget)))
        elif length == self._run_length and share_of_budget < 0.75:
            self._run_length = min(_MAX_RUN, length + 1 + length // 3)

    async def _retrain(self, recommender: Recommender) -> None:
        if work := recommender.pending_work:
            log.info("retraining the topics")
            began = perf_counter()
            with self._crew.paused():
                await asyncio.to_thread(work)
            self.last_retraining_seconds = perf_counter() - began
            self.retraining_seconds += self.last_retraining_seconds
            log.info("retrained in %.2f s", self.last_retraining_seconds)


def _has_duplicates(recommender: Recommender, run: list[Event]) -> bool:
    named = [event for event in run if type(event) is Interaction and event.event_id is not None]
    return len({event.event_id for event in named}) < len(named) or any(map(recommender.is_duplicate, named))
