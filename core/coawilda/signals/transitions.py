"""Order: how often an item comes straight after, or soon after, the user's last few items, and how often before."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import kernel
from coawilda.kernels.knobs import knob
from coawilda.kernels.partners import forget_partners, strengthen
from coawilda.kernels.ragged import Lists, Ragged
from coawilda.kernels.simd import load, store, vector_of
from coawilda.kernels.structs import struct
from coawilda.models.component import Params
from coawilda.signals.base import Signal, fill, log_feature
from coawilda.signals.sums import Sums, SumsArrays, best_reached, clear, close, reach
from coawilda.steps import Query, Selection, Steps

_NEXT, _PREVIOUS, _AFTER, _BEFORE = range(4)
_PARTNER = record_type([("item_row", "i4"), ("weight", "f4"), ("counts", "u2", (4,))])
_BLANK = np.zeros(1, _PARTNER)
_MOST_PARTNERS = 512
_WINDOW = 4
_DEPTH = 5
_FULL = 2.0**13  # an item with this many events halves its counts, so that they fit and old ones can be overtaken


@struct
class TransitionArrays(NamedTuple):
    partners: Lists
    events: Floats
    sums: SumsArrays

    @kernel
    def learn(self, steps: Steps) -> None:
        partners = self.partners
        for step in steps:
            is_refresh = step.history_length > 0 and step.history[0] == step.item_row
            if step.weight <= 0 or is_refresh or (not step.fresh and knob(20, 1) == 0):
                continue
            self.events[step.item_row] += 1
            earlier = min(step.history_length, int(knob(21, _WINDOW)))
            for turn in range(2 * (earlier + min(step.following_length, _WINDOW))):  # each pair both ways
                is_earlier = turn // 2 < earlier
                apart = turn // 2 if is_earlier else turn // 2 - earlier
                other = step.history[apart] if is_earlier else step.following[apart]
                row, partner = (other, step.item_row) if turn % 2 else (step.item_row, other)
                if row == partner:
                    continue
                is_forward = is_earlier == (turn % 2 == 1)
                weight = np.float32((1 if is_forward else 0.5) / (1 + apart))
                place = strengthen(
                    partners, row, partner, weight, 8 * self.events[row], int(knob(22, _MOST_PARTNERS)), _BLANK
                )
                if place < 0:
                    continue
                slot = partners.values[place]
                kind = (_AFTER if apart else _NEXT) + (not is_forward)
                slot.counts[kind] = min(int(slot.counts[kind]) + 1, 65535)
            if self.events[step.item_row] > _FULL:
                self.events[step.item_row] /= 2
                span = partners.spans[step.item_row]
                for place in range(span.start, span.start + span.length):
                    slot = partners.values[place]
                    slot.weight /= 2
                    for kind in range(4):
                        slot.counts[kind] = (int(slot.counts[kind]) + 1) // 2

    @kernel
    def prepare(self, query: Query) -> None:
        partners, sums, marks = self.partners, self.sums.values, self.sums.marks
        clear(self.sums)
        for index in range(min(len(query.history), int(knob(23, _DEPTH)))):
            row, column = query.history[index], 4 * (index > 0)
            scale = (25 / (self.events[row] + knob(24, 5))) ** knob(25, 0.8) * knob(26, 0.7) ** max(index - 1, 0)
            scale *= min(query.strengths[index], 1)
            span = partners.spans[row]
            for place in range(span.start, span.start + span.length):
                slot = partners.values[np.uint64(place)]
                partner, counts = np.uint32(slot.item_row), slot.counts
                reach(marks, partner)
                added = vector_of(counts[_NEXT], counts[_PREVIOUS], counts[_AFTER], counts[_BEFORE]) * scale
                store(sums, (partner, column), load(sums, (partner, column), 4) + added)
        close(self.sums)

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        sums, rows = self.sums.values, self.sums.rows[: self.sums.count[0]]
        merits = np.empty(len(rows), np.float32)
        for place in range(len(rows)):
            row = np.uint32(rows[place])
            last = 4 * sums[row, _NEXT] + 2 * sums[row, _PREVIOUS] + sums[row, _AFTER] + sums[row, _BEFORE] / 2
            merits[place] = (last + sums[row, 4 + _NEXT] + sums[row, 4 + _AFTER] / 2) ** 2
        return best_reached(merits, rows, selection, width)

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        sums, count = self.sums.values, len(candidates)
        for place in range(count):
            row = np.uint32(candidates[place])
            for column in range(8):
                out[column, place] = sums[row, column]
            out[8, place] = self.events[row] + np.float32(5)
        relative, unit = np.float32(knob(27, 100)), np.float32(knob(28, 4))
        for place in range(count):
            last = 2 * out[0, place] + out[1, place] + out[2, place] + out[3, place] / 2
            earlier = out[4, place] + out[5, place] + out[6, place] + out[7, place]
            out[9, place] = log_feature(relative * earlier / out[8, place])
            out[8, place] = log_feature(relative * last / out[8, place])
        for feature in range(8):
            for place in range(count):
                out[feature, place] = log_feature(unit * out[feature, place])
        fill(out, 10, count, log_feature(self.events[query.history[0]]) if len(query.history) else 0.0)
        return 11


class Transitions(Signal):
    """A Markov chain of the first few orders, in plain counts."""

    priors: ClassVar = {
        "straight after the last item": 0.3,
        "straight before the last item": 0.1,
        "soon after the last item": 0.1,
        "soon before the last item": 0.0,
        "straight after earlier items": 0.1,
        "straight before earlier items": 0.0,
        "soon after earlier items": 0.0,
        "soon before earlier items": 0.0,
        "the last item, beyond popularity": 0.1,
        "earlier items, beyond popularity": 0.0,
        "the last item's events": 0.0,
    }
    per_item = saved = ("partners", "events")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.partners, self.events = Ragged(_PARTNER), np.zeros(0, np.float32)
        self._sums = Sums(8)

    def arrays(self) -> TransitionArrays:
        return TransitionArrays(self.partners.lists, self.events, self._sums.arrays)

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._sums.reserve(items)

    def make_room(self, steps: int) -> None:
        self.partners.make_room(steps * (2 * 8 + 2) * 2 * int(knob(22, _MOST_PARTNERS)))

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        forget_partners(self.partners, gone)
