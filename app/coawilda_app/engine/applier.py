"""Applies events in slices so short that reads hardly wait."""

import asyncio
import logging
import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from time import perf_counter, thread_time

from msgspec import UNSET

from coawilda.events import Event, Interaction, Item, ItemPatch
from coawilda.recommender import Applied, Recommender
from coawilda_app.engine.long_calls import LONGEST_TURN_SECONDS, LongCalls
from coawilda_app.engine.memory import freeze_survivors
from coawilda_app.engine.worker_group import WorkerGroup
from coawilda_app.engine.writes import SHOWN_ITEMS_PER_EVENT, weigh
from coawilda_app.pacing import SLICE_SECONDS, RunLimit, give_way

log = logging.getLogger(__name__)

type ApplyHook = Callable[[Recommender, Sequence[Event], float], Applied]

RECOVERY_SLICE_SECONDS = 0.05  # only health checks are answered then
_LONE_SLICE_SECONDS = 0.005  # while no other request comes, since each turn of the event loop cools the caches
_IDLE_SECONDS = 0.0003  # if giving way takes longer, someone was served
_COMPANY_SECONDS = 1.0  # for so long after that, slices stay short
_SWAMPED_SECONDS = 0.002
_PATIENCE_SECONDS = 0.15  # for so long, writes leave nearly all the time to a backlog of reads
_ITEMS_PER_FREEZE = 5000  # a full collection visits every item's attributes, and takes 40 ms for 100,000 items


class Applier:
    """Feeds a log entry's events to the recommender on the event loop, and yields to requests between slices.

    A slice is made of runs: neighbouring events of one kind that go to `Recommender.apply` together.
    """

    def __init__(self, workers: WorkerGroup) -> None:
        self.hook: ApplyHook | None = None
        self.long_calls = LongCalls()
        self.retraining_seconds = 0.0
        self.last_retraining_seconds: float | None = None
        self._workers = workers
        self._limits: dict[type[Event], RunLimit] = {}
        self._spent = 0.0  # since the event loop last had a turn; below 0 after it took a long one
        self._long_turn_ends = self._alone_from = 0.0
        self._patience_ends = math.inf
        self._unfrozen_items = 0
        self.slow_start()

    async def apply(
        self, recommender: Recommender, writes: Sequence[Sequence[Event]], received: float, live: bool
    ) -> list[int]:
        """Apply the writes in order, and return the number of duplicates in each."""
        events = list(chain.from_iterable(writes))
        ends = list(accumulate(map(len, writes)))
        duplicates = [0] * len(writes)
        apply = self.hook if live and self.hook else Recommender.apply
        if perf_counter() > self._long_turn_ends:  # what a past flood left over must not hold up reads now
            self._spent = max(self._spent, 0.0)
        start = 0
        while start < len(events):
            if self._spent >= self._slice_seconds(live) / 2:
                await self._give_way()
            if is_posting := isinstance(events[start], Item | ItemPatch):
                await self._retrain(recommender)
            await self.long_calls.wait_to_write()
            write = bisect_right(ends, start)
            limit = self._limits.get(type(events[start]))
            run, weight = _next_run(events, start, limit.weight if limit else 1)
            if start + len(run) > ends[write] and _has_duplicates(recommender, run):
                run, limit = run[: ends[write] - start], None  # `apply` only gives a total

            call = partial(_timed, apply, run, received)
            may_evict = recommender.may_evict_items(weight * SHOWN_ITEMS_PER_EVENT, is_posting)
            applied, seconds = await self.long_calls.write(recommender, call) if may_evict else call(recommender)
            duplicates[write] += applied.duplicates
            self._spent += seconds
            if limit and not _has_text(run[0]):
                limit.adjust(weight, seconds / self._slice_seconds(live))
            if is_posting:
                self._count_items(len(run))
            start += len(run)
        return duplicates

    def slow_start(self) -> None:
        """Go back to short runs, because what an event costs may have changed."""
        self._limits = {Interaction: RunLimit(16, 4096), ItemPatch: RunLimit(4, 64)}

    def _count_items(self, count: int) -> None:
        self._unfrozen_items += count
        if self._unfrozen_items >= _ITEMS_PER_FREEZE:
            self._unfrozen_items = 0
            freeze_survivors()

    def _slice_seconds(self, live: bool) -> float:
        if not live:
            return RECOVERY_SLICE_SECONDS
        return _LONE_SLICE_SECONDS if perf_counter() > self._alone_from else SLICE_SECONDS

    async def _give_way(self) -> None:
        """Long enough for the waiting requests to be answered.

        If they keep swamping the event loop, take as long as they did. Otherwise a flood would stop all learning.
        """
        began = thread_time()
        await give_way(math.inf)
        away, now = thread_time() - began, perf_counter()
        self._patience_ends = min(self._patience_ends, now + _PATIENCE_SECONDS) if away > _SWAMPED_SECONDS else math.inf
        self._spent = -min(away, LONGEST_TURN_SECONDS) if now > self._patience_ends else 0.0
        self._long_turn_ends = now - self._spent
        if away > _IDLE_SECONDS:
            self._alone_from = now + _COMPANY_SECONDS

    async def _retrain(self, recommender: Recommender) -> None:
        if work := recommender.pending_work:
            log.info("retraining the topics")
            began = perf_counter()
            with self._workers.paused():
                await asyncio.to_thread(work)
            self.last_retraining_seconds = perf_counter() - began
            self.retraining_seconds += self.last_retraining_seconds
            log.info("retrained in %.2f s", self.last_retraining_seconds)


def _timed(apply: ApplyHook, run: list[Event], received: float, recommender: Recommender) -> tuple[Applied, float]:
    began = thread_time()  # by the wall clock, a busy machine would shrink the runs and get busier
    return apply(recommender, run, received), thread_time() - began


def _next_run(events: list[Event], start: int, limit: int) -> tuple[list[Event], int]:
    """Events of one kind, until their weight reaches `limit`, and that weight."""
    kind, weight = type(events[start]), 0
    run = events[start : start + limit]
    for length, event in enumerate(run):
        if weight >= limit or type(event) is not kind:
            return run[:length], weight
        if kind is ItemPatch and _has_text(event):
            return run[: length or 1], weight or 1
        weight += weigh(event)
    return run, weight


def _has_text(event: Event) -> bool:
    """Such a patch goes alone, like an item: it costs far more, and may call for a retraining before the next."""
    return type(event) is ItemPatch and not (event.title is event.text is event.categories is UNSET)


def _has_duplicates(recommender: Recommender, run: list[Event]) -> bool:
    named = [event for event in run if type(event) is Interaction and event.event_id is not None]
    return len({event.event_id for event in named}) < len(named) or any(map(recommender.is_duplicate, named))
