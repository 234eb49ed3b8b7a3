"""Popularity of all time, within a window, and personal, as in "Alpenglow"."""

import numpy as np
from pydantic import Field

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, record_type
from coawilda.kernels.jit import kernel
from coawilda.models.base import Model, Params
from coawilda.models.parts.bounds import ANY_USER, check_steps, checked_rows
from coawilda.models.parts.ring import slot_of, with_room
from coawilda.models.parts.settings import StoredEvents, searched
from coawilda.steps import Query, Steps

_UNIT = 1024  # counts are whole numbers of these parts, so what leaves the window cancels exactly
_MOST_GAIN = 1000.0
_TIE_BREAK = 0.01

_EVENT = record_type([("time", np.float64), ("item_row", np.int32), ("amount", np.int32)])


class PopularityParams(Params):
    window_hours: float | None = searched(
        0.5, 2000, "Count only events this recent; by default, all.", default=None, gt=0
    )
    personal: bool = Field(default=False, description="In lists with seen items, put the user's most frequent first.")
    max_events: StoredEvents = 1_000_000


class Popularity(Model):
    """The score is n, the number of users who took to an item, weighted by feedback.

    With a window, n counts the events in it, and the count of all time breaks ties. If `personal`, the score is the
    user's own number of events with the item, plus n / (n + 100).
    """

    Params = PopularityParams
    per_item = ("totals", "expired")

    def __init__(self, params: PopularityParams, config: Config) -> None:
        super().__init__(params, config)
        self.totals, self.expired = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self.events = np.zeros(0, _EVENT)
        self.is_personal = params.personal
        self.oldest = 1  # the serial of the first step still in the window
        self._window = (params.window_hours or 0) * 3600.0

    def learn(self, steps: Steps) -> None:
        check_steps(steps, ANY_USER, len(self.totals))
        if self._window:
            self.events = with_room(self.events, steps, self._params.max_events)
        self.oldest = int(_count(self.totals, self.expired, self.events, self.oldest, self._window, steps))

    def score(self, query: Query, candidates: Rows) -> Floats:
        scores = _scores(self.totals, self.expired, checked_rows(candidates, len(self.totals)))
        return self._own_first(query, candidates, scores) if self._params.personal else scores

    def can_score(self, query: Query) -> bool:
        return True

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        erased = gone[self.events["item_row"]]
        self.events["item_row"][erased] = self.events["amount"][erased] = 0

    def _own_first(self, query: Query, candidates: Rows, scores: Floats) -> Floats:
        if query.repeats is None:
            return scores
        own = np.sort(query.repeats[~np.isin(query.repeats, query.history[query.strengths == 0])])
        times = own.searchsorted(candidates, "right") - own.searchsorted(candidates, "left")
        return times.astype(np.float32) + scores / (scores + np.float32(100))


@kernel
def _count(totals: Array, expired: Array, events: Array, oldest: int, window: float, steps: Steps) -> int:
    """Returns the serial of the first step that is still in the window."""
    for step in steps:
        amount = int(min(step.gain, _MOST_GAIN) * _UNIT + 0.5)
        totals[step.item_row] += amount
        if window == 0:
            continue
        while oldest < step.serial:
            event = events[slot_of(events, oldest)]
            # An event from the future was counted before the clock went back.
            if 0 <= step.now - event.time < window and step.serial - oldest < len(events):
                break
            expired[event.item_row] += event.amount
            oldest += 1
        event = events[slot_of(events, step.serial)]
        event.time, event.item_row, event.amount = min(step.time, step.now), step.item_row, amount
        if step.now - step.time >= window:  # a backfill from before the window
            expired[step.item_row] += amount
            event.amount = 0
    return oldest


@kernel
def _scores(totals: Array, expired: Array, candidates: Rows) -> Floats:
    scores = np.empty(len(candidates), np.float32)
    for place in range(len(candidates)):
        total, gone = totals[candidates[place]], expired[candidates[place]]
        scores[place] = (total - gone) / _UNIT + _TIE_BREAK * gone / (gone + 100 * _UNIT)
    return scores
