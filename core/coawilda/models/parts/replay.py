"""Factors that keep the latest events, to learn from them again."""

from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Record, Rows, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import ONE, ZERO, random_below, scramble
from coawilda.models.base import Params
from coawilda.models.parts.factors import Factors, capped, descend, start
from coawilda.models.parts.ring import slot_of, with_room
from coawilda.steps import Steps

# A plain repeat, or an event that was erased, is all zeros.
_EVENT = record_type([("user_row", np.int32), ("item_row", np.int32), ("gain", np.float32)])


class Past(NamedTuple):
    """What kernels see of the events that a `Replaying` model keeps."""

    events: Array
    met: Rows  # every item that has had an event
    is_met: Array
    met_count: Array


class Replaying(Factors):
    per_item = ("items", "met", "is_met")

    def __init__(self, params: Params, config: Config, dimension: int, max_events: int) -> None:
        super().__init__(params, config, dimension)
        self.events = np.zeros(0, _EVENT)
        self.met, self.is_met, self.met_count = np.zeros(0, np.int32), np.zeros(0, np.bool_), np.zeros(1, np.int64)
        self._max_events = max_events

    def merge_users(self, user_row: int, source_row: int) -> None:
        super().merge_users(user_row, source_row)
        owners = self.events["user_row"]
        owners[(owners == source_row) & (self.events["gain"] > 0)] = user_row

    def forget_users(self, rows: Rows) -> None:
        super().forget_users(rows)
        self.events[np.isin(self.events["user_row"], rows)] = 0

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self.events[gone[self.events["item_row"]]] = 0
        kept = np.flatnonzero(self.is_met)
        self.met[:] = 0
        self.met[: len(kept)], self.met_count[0] = kept, len(kept)

    def _past(self, steps: Steps) -> Past:
        """The arrays, with room to remember these steps."""
        self.events = with_room(self.events, steps, self._max_events)
        return Past(self.events, self.met, self.is_met, self.met_count)


@inline
def remember(past: Past, step: Record) -> None:
    event = past.events[slot_of(past.events, step.serial)]
    event.user_row, event.item_row, event.gain = 0, 0, 0
    if step.gain > 0:
        event.user_row, event.item_row, event.gain = step.user_row, step.item_row, capped(step.gain)
        if not past.is_met[step.item_row]:
            past.is_met[step.item_row] = True
            past.met[past.met_count[0]] = step.item_row
            past.met_count[0] += 1


@kernel
def replay(users: Floats, items: Floats, past: Past, descent: Record, serial: int, count: int) -> None:
    """Descend on `count` events drawn from the past, each after negatives drawn from all other items met so far."""
    events, met, met_count = past.events, past.met, past.met_count[0]
    for draw in range(count):
        key = scramble(serial + descent.seed, -1 - draw)
        event = events[random_below(min(serial, len(events)), key, 0)]
        if event.gain == 0:
            continue
        start(users, event.user_row, descent, 2 * key)
        start(items, event.item_row, descent, 2 * key + 1)
        for index in range(descent.negatives):
            negative = met[random_below(met_count, key, 1 + index)]
            if negative != event.item_row:
                descend(users, event.user_row, items, negative, ZERO, ONE, descent)
        descend(users, event.user_row, items, event.item_row, ONE, event.gain, descent)
