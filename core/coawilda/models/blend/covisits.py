"""Items that people take to close together.

Each item keeps its partners in a small hash table that doubles up to a cap, past which weak partners give way.
"""

from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.marks import mark, new_marks, take_marked
from coawilda.kernels.numeric import ONE, rough_log2
from coawilda.kernels.ragged import Lists, Ragged, lacks_room, move_to_end, room_taken, values_of
from coawilda.kernels.simd import load, spread, store, trailing_zeros, vector_of
from coawilda.kernels.top_k import roughly_best
from coawilda.models.base import Params
from coawilda.models.blend.memo import Memo
from coawilda.models.blend.signal import Signal
from coawilda.native.methods import compiled
from coawilda.steps import Query, Steps

_PARTNER = np.dtype([("item_row", np.int32), ("weight", np.float32)])  # weight 0 marks a free slot
_BUCKET = 8  # one cache line
_MOST_PARTNERS = 256
# Once all tables together have this many slots, one doubles past a few only for an item with much weight per slot.
_SLOT_BUDGET = 1 << 22
_FEW_PARTNERS = 32
_WEIGHT_PER_SLOT = 48
_WINDOW = 32
_HALF_APART = 4.0  # a pair this many steps apart counts half
_BACKWARDS = 0.7
_DAMPING = 0.8
_FAST_FADE = 0.6  # per step back in the history that is asked about
_DEPTH = 20
_LATEST, _EARLIER, _SQUARES = range(3)
_SUMS = 4  # with one to spare, they make a vector
_FULL = 2.0**14  # an item with this much weight halves it all, so that old partners can be overtaken


class Covisits(Signal):
    features: ClassVar = {"latest items": 0.5, "earlier items": 0.3, "strongest link": 0.3, "beyond popularity": 0.3}
    per_item = ("partners", "totals", "_sums", "_reached")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.partners = Ragged(_PARTNER)
        self.partners.warm_up()
        self.totals = np.zeros(0, np.float32)
        # What the last query's history adds up to for each item, and the rows that it reaches.
        self._sums, self._reached, self._marks = np.zeros((0, _SUMS), np.float32), NO_ROWS, new_marks(0)
        self._reached_count = 0
        self._memo = Memo()

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._marks = new_marks(items)

    @compiled
    def learn(self, steps: Steps) -> None:
        self._memo.forget()
        room = len(steps) * (_WINDOW + 2) * _MOST_PARTNERS
        if lacks_room(self.partners.lists, room):
            self.partners.make_room(room)
        partners, totals = self.partners.lists, self.totals
        for step in steps:
            if step.gain == 0:
                continue
            for index in range(min(step.history_length, _WINDOW)):
                earlier = step.history[index]
                weight = np.float32(min(step.gain, 3) * _HALF_APART / (_HALF_APART + index))
                if earlier != step.item_row:
                    _strengthen(partners, totals, earlier, step.item_row, weight)
                    _strengthen(partners, totals, step.item_row, earlier, weight * np.float32(_BACKWARDS))

    @compiled
    def describe(self, query: Query, candidates: Rows, out: Table) -> None:
        self._sum(query)
        sums, totals, latest, earlier, peak, relative = self._sums, self.totals, out[0], out[1], out[2], out[3]
        for place in range(len(candidates)):
            row = np.uint32(candidates[place])
            latest[place], earlier[place], peak[place] = sums[row, _LATEST], sums[row, _EARLIER], sums[row, _SQUARES]
            relative[place] = totals[row] + np.float32(20)
        for place in range(len(candidates)):
            peak[place] = _feature(np.sqrt(peak[place] / relative[place]), 0.03)
            relative[place] = _feature((latest[place] + earlier[place]) / relative[place], 0.003)
            latest[place] = _feature(latest[place], 0.1)
            earlier[place] = _feature(earlier[place], 0.3)

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        self._sum(query)
        sums, totals, rows = self._sums, self.totals, self._reached[: self._reached_count]
        merits = np.empty(len(rows), np.float32)
        for place in range(len(rows)):
            row = np.uint32(rows[place])
            merit = sums[row, _LATEST] + sums[row, _EARLIER]
            merits[place] = merit * merit * sums[row, _SQUARES] / (totals[row] + np.float32(20))
        return roughly_best(merits, rows, 2 * width + query.seen_count // 4)

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        self._sum(query)
        total = self.totals[query.history[0]]
        together = self._sums[candidates, _LATEST] / _damping(total)
        return {"covisits": np.sqrt(together / np.sqrt((total + 10) * (self.totals[candidates] + 10)))}

    def forget_items(self, gone: Array) -> None:
        self._memo.forget()
        self._sums[:], self._reached_count = 0, 0
        super().forget_items(gone)
        slots = self.partners.lists.values[: self.partners.lists.usage[0]]
        slots[gone[slots["item_row"]]] = 0

    @compiled
    def _sum(self, query: Query) -> None:
        if not self._memo.is_new(query):
            return
        partners, totals, sums, marks = self.partners.lists, self.totals, self._sums, self._marks
        reached = self._reached
        for row in reached[: self._reached_count]:
            store(sums, (row, 0), spread(0, _SUMS))
        fade, fast_fade, slow_fade = self._params.covisit_fade, 1.0, 1.0
        for index in range(min(len(query.history), _DEPTH)):
            strength = query.strengths[index] * _damping(totals[query.history[index]])
            fast, slow = strength * fast_fade, strength * slow_fade
            fast_fade, slow_fade = fast_fade * _FAST_FADE, slow_fade * fade
            by_weight, by_square = vector_of(fast, slow, 0, 0), vector_of(0, 0, slow * slow, 0)
            slots = values_of(partners, query.history[index])
            for place in range(len(slots)):
                partner, weight = np.uint32(slots[place].item_row), slots[place].weight
                mark(marks, partner)
                store(sums, (partner, 0), load(sums, (partner, 0), _SUMS) + weight * (by_weight + weight * by_square))
        self._reached_count = take_marked(marks, reached)


@inline
def _bucket(partner: np.int32, slots: int) -> int:
    return int((np.int64(partner) * 0x9E3779B1 >> 16) & (slots - _BUCKET))


@inline
def _strengthen(partners: Lists, totals: Floats, row: int, partner: np.int32, weight: np.float32) -> None:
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
        bucket, matches, least = slots[first : first + _BUCKET], 0, 1 << 62
        for place in range(_BUCKET):  # with no branch, since each would be a coin toss
            matches |= (bucket[place].item_row == partner) << place
        if matches:
            bucket[trailing_zeros(matches)].weight += weight
            return
        for place in range(_BUCKET):  # positive floats order as their bits do
            least = min(least, int(np.float32(bucket[place].weight).view(np.int32)) * _BUCKET + place)
        weakest = first + least % _BUCKET
        if slots[weakest].weight == 0 or not _may_enlarge(partners, span.length, totals[row]):
            break
        _enlarge(partners, row)
    # A newcomer that cannot take the weakest slot wears it down for the next.
    slot = slots[weakest]
    if weight >= slot.weight:
        slot.item_row, slot.weight = partner, weight
    else:
        slot.weight -= weight * np.float32(0.5)


@inline
def _may_enlarge(partners: Lists, size: int, total: np.float32) -> bool:
    is_deserved = size < _FEW_PARTNERS or total > size * _WEIGHT_PER_SLOT or room_taken(partners) < _SLOT_BUDGET
    return size < _MOST_PARTNERS and bool(is_deserved)


@kernel
def _enlarge(partners: Lists, row: int) -> None:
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


@inline
def _damping(total: np.float32) -> float:
    """Popular items go with everything, so each of their pairs says less."""
    return float((600 / (total + 40)) ** _DAMPING)


@inline
def _feature(amount: np.float32, floor: float) -> np.float32:
    return rough_log2(ONE + amount * np.float32(1 / floor)) * np.float32(0.25)
