"""Items that people take to close together.

Each item keeps its partners in a small hash table that doubles up to a cap, past which weak partners give way.
"""

from typing import ClassVar

import numpy as np

from coawilda.arrays import NO_ROWS, Array, Floats, Rows
from coawilda.config import Config
from coawilda.jit import inline, kernel
from coawilda.models.base import Params
from coawilda.models.blend.signal import Signal
from coawilda.numeric import ONE, rough_log2
from coawilda.ragged import Lists, Ragged, move_to_end, values_of
from coawilda.serving.selection import best
from coawilda.steps import Query, Steps

_PARTNER = np.dtype([("item_row", np.int32), ("weight", np.float32)])  # weight 0 marks a free slot
_BUCKET = 8  # one cache line
_MOST_PARTNERS = 256
_WINDOW = 20
_PAIR_FADE = 0.8  # per step between the two items
_BACKWARDS = 0.5
_FAST, _SLOW = 0.6, 0.92  # per step back in the history that is asked about
_DEPTH = 20
_FULL = 2.0**14  # an item with this much weight halves it all, so that old partners can be overtaken


class Covisits(Signal):
    features: ClassVar = {"latest items": 0.5, "earlier items": 0.3, "beyond popularity": 0.5}
    per_item = ("partners", "totals", "_sums", "_reached")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.partners = Ragged(_PARTNER)
        self.totals = np.zeros(0, np.float32)
        # What the last query's history adds up to for each item, which proposing and describing both need.
        self._sums = np.zeros((0, 2), np.float32)
        self._reached = NO_ROWS
        self._reached_count = 0
        self._summed: Query | None = None

    def learn(self, steps: Steps) -> None:
        self.partners.make_room(len(steps) * (_WINDOW + 2) * _MOST_PARTNERS)
        _learn(self.partners.lists, self.totals, steps)

    def describe(self, query: Query, candidates: Rows, out: Floats) -> None:
        self._sum(query)
        _describe(self._sums, self.totals, candidates, out)

    def propose(self, query: Query, width: int) -> Rows:
        return self._strongest(self._sum(query), width)

    def propose_among(self, query: Query, width: int, pool: Rows) -> Rows:
        self._sum(query)
        return self._strongest(pool[self._sums[pool, 1] > 0], width)

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        self._sum(query)
        scale = np.sqrt((self.totals[query.history[0]] + 1) * (self.totals[candidates] + 1))
        return {"covisits": np.sqrt(self._sums[candidates, 0] / scale)}

    def forget_items(self, gone: Array) -> None:
        self._sums[:] = 0
        self._reached_count, self._summed = 0, None
        super().forget_items(gone)
        slots = self.partners.lists.values[: self.partners.lists.usage[0]]
        slots[gone[slots["item_row"]]] = 0

    def _sum(self, query: Query) -> Rows:
        """The rows that the history reaches."""
        if query is not self._summed:
            self._summed = query
            self._reached_count = _sum(
                self.partners.lists, query.history, query.strengths, self._sums, self._reached, self._reached_count
            )
        return self._reached[: self._reached_count]

    def _strongest(self, rows: Rows, width: int) -> Rows:
        if len(rows) <= 2 * width:
            return rows
        merits = np.empty(len(rows), np.float32)
        _merits(self._sums, self.totals, rows, merits)
        return rows.take(best(merits, rows, 2 * width))


@kernel
def _learn(partners: Lists, totals: Floats, steps: Steps) -> None:
    for step in steps:
        weight = min(step.gain, np.float32(3))
        if weight == 0:
            continue
        for index in range(min(step.history_length, _WINDOW)):
            earlier = step.history[index]
            if earlier != step.item_row:
                _strengthen(partners, totals, earlier, step.item_row, weight)
                _strengthen(partners, totals, step.item_row, earlier, weight * np.float32(_BACKWARDS))
            weight *= np.float32(_PAIR_FADE)


@inline
def _bucket(partner: np.int32, slots: int) -> int:
    return int((np.int64(partner) * 0x9E3779B1 >> 16) & (slots - _BUCKET))


@inline
def _strengthen(partners: Lists, totals: Floats, row: np.int32, partner: np.int32, weight: np.float32) -> None:
    span, slots = partners.spans[row], partners.values
    totals[row] += weight
    if totals[row] > _FULL:
        totals[row] /= 2
        for place in range(span.start, span.start + span.length):
            slots[place].weight /= 2
    if span.length == 0:
        _enlarge(partners, row)
    while True:
        first = span.start + _bucket(partner, span.length)
        weakest = first
        for place in range(first, first + _BUCKET):
            if slots[place].item_row == partner:
                slots[place].weight += weight
                return
            weakest = place if slots[place].weight < slots[weakest].weight else weakest
        if slots[weakest].weight == 0 or span.length == _MOST_PARTNERS:
            break
        _enlarge(partners, row)
    # The weakest partner and the newcomer wear each other down, and the one with weight left keeps the slot.
    slot = slots[weakest]
    if weight >= slot.weight:
        slot.item_row, slot.weight = partner, weight
    else:
        slot.weight -= weight * np.float32(0.5)


@kernel
def _enlarge(partners: Lists, row: np.int32) -> None:
    old = values_of(partners, row)
    size = max(2 * len(old), _BUCKET)
    move_to_end(partners, row, size)
    partners.spans[row].length = size
    new = values_of(partners, row)
    for slot in new:
        slot.item_row, slot.weight = 0, 0
    for slot in old:
        if slot.weight > 0:
            place = _bucket(slot.item_row, size)
            while new[place].weight > 0:
                place += 1
            new[place] = slot


@kernel
def _sum(partners: Lists, history: Rows, strengths: Floats, sums: Floats, reached: Rows, stale: int) -> int:
    for row in reached[:stale]:
        sums[row, 0] = sums[row, 1] = 0
    count, fast, slow = 0, ONE, ONE
    for index in range(min(len(history), _DEPTH)):
        fast_share, slow_share = fast * strengths[index], slow * strengths[index]
        for slot in values_of(partners, history[index]):
            row, before = slot.item_row, sums[slot.item_row, 1]
            after = before + slow_share * slot.weight
            reached[count] = row
            count += (before == 0) & (after > 0)
            sums[row, 0] += fast_share * slot.weight
            sums[row, 1] = after
        fast *= np.float32(_FAST)
        slow *= np.float32(_SLOW)
    return count


@kernel
def _merits(sums: Floats, totals: Floats, rows: Rows, merits: Floats) -> None:
    for place in range(len(rows)):
        row = rows[place]
        merits[place] = (2 * sums[row, 0] + sums[row, 1]) / np.sqrt(np.sqrt(totals[row] + 10))


@inline
def _feature(amount: np.float32, floor: float) -> np.float32:
    return rough_log2(ONE + amount * np.float32(1 / floor)) * np.float32(0.25)


@kernel
def _describe(sums: Floats, totals: Floats, candidates: Rows, out: Floats) -> None:
    fast, slow, relative = out[0], out[1], out[2]
    for place in range(len(candidates)):
        row = candidates[place]
        fast[place], slow[place], relative[place] = sums[row, 0], sums[row, 1], totals[row]
    for place in range(len(candidates)):
        relative[place] = _feature((fast[place] + slow[place]) / (relative[place] + np.float32(10)), 0.003)
        fast[place] = _feature(fast[place], 0.1)
        slow[place] = _feature(slow[place], 0.3)
