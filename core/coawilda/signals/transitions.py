"""Order: how often an item comes straight after, or soon after, the user's last few items, and how often before."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import kernel
from coawilda.kernels.partners import forget_partners, pairs_of, place_of_partner, prefetch_partners, strengthen
from coawilda.kernels.ragged import Lists, Ragged, values_of
from coawilda.kernels.simd import load, store, total, vector_of
from coawilda.kernels.structs import struct
from coawilda.models.component import Params
from coawilda.signals.base import Signal, fill, log_feature
from coawilda.signals.sums import Sums, SumsArrays, best_reached, clear, line_of, reach
from coawilda.steps import Query, Selection, Steps

# A partner came straight after the item, straight before it, a few steps after it, or in either of the ways after it.
# A list reads the first three for the user's last item, and the fourth for earlier ones.
_NEXT, _PREVIOUS, _AFTER, _LATER = range(4)
_PARTNER = record_type([("item_row", "i4"), ("weight", "f4"), ("counts", "i2", (4,))])
_BLANK = np.zeros(1, _PARTNER)
_MOST_PARTNERS = 256
_MOST_COUNT = 32767
_WINDOW = 4
_DEPTH = 5  # of the history that a list looks at
_FADE = 0.7  # per step back in it
_DAMPING = np.float32(0.8)
_FULL = 2.0**13  # an item with this many events halves its counts, so that they fit and old ones can be overtaken


@struct
class TransitionArrays(NamedTuple):
    partners: Lists
    halves: Array  # the slots as 16-bit numbers, eight to a slot, of which the last four are its counts
    events: Floats
    sums: SumsArrays

    @kernel
    def learn(self, steps: Steps) -> None:
        partners, events = self.partners, self.events
        spans, slots = partners.spans, partners.values
        for step in steps:
            if step.weight <= 0 or (step.history_length > 0 and step.history[0] == step.item_row):  # a refresh
                continue
            events[step.item_row] += 1
            earlier = step.history[: min(step.history_length, _WINDOW)]
            pairs = pairs_of(step.item_row, earlier, step.following[: min(step.following_length, _WINDOW)])
            count = 0
            for place in range(len(pairs)):  # of those that look back, only neighbours say more than co-visits do
                pairs[count] = pairs[place]
                pair = pairs[count]
                pair.weight = (1 if pair.is_forward else 0.5) / (1 + pair.apart)
                count += pair.is_forward or pair.apart == 0
            strengthen(partners, pairs[:count], events, _MOST_PARTNERS, _BLANK)
            for pair in pairs[:count]:
                place = place_of_partner(slots, spans[pair.row], pair.partner)
                if place >= 0:
                    slot, kind = slots[place], _AFTER if pair.apart else _NEXT + (not pair.is_forward)
                    slot.counts[kind] += slot.counts[kind] < _MOST_COUNT
                    slot.counts[_LATER] += pair.is_forward and slot.counts[_LATER] < _MOST_COUNT
            if events[step.item_row] > _FULL:
                events[step.item_row] /= 2
                for slot in values_of(partners, step.item_row):
                    slot.weight /= 2
                    for kind in range(4):
                        slot.counts[kind] -= slot.counts[kind] // 2

    @kernel
    def prepare(self, query: Query) -> None:
        spans, slots, counts, events = self.partners.spans, self.partners.values, self.halves, self.events
        sums, is_reached, reached, count = self.sums.values, self.sums.is_reached, self.sums.rows, 0
        prefetch_partners(self.partners, query.history[:_DEPTH])
        clear(self.sums)
        for index in range(min(len(query.history), _DEPTH)):
            row = query.history[index]
            damping = np.float32(25 / (events[row] + 5)) ** _DAMPING  # towards the chance of each next item
            scale, span = damping * _FADE ** max(index - 1, 0) * min(query.strengths[index], 1), spans[row]
            scales = vector_of(0, 0, 0, scale) if index else vector_of(scale, scale, scale, 0)
            for place in range(span.start, span.start + span.length):
                partner = line_of(slots[np.uint64(place)], place, len(sums))
                count = reach(is_reached, reached, count, partner)
                store(sums, (partner, 0), load(sums, (partner, 0), 4) + scales * load(counts, 8 * place + 4, 4))
        self.sums.length[0] = count

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        sums, rows = self.sums.values, self.sums.rows[: self.sums.length[0]]
        merits = np.empty(len(rows), np.float32)
        for place in range(len(rows)):
            merits[place] = total(load(sums, (np.uint32(rows[place]), 0), 4) * vector_of(4, 2, 1, 0.6))
        return best_reached(merits, rows, selection, width)

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        events, sums, count = self.events, self.sums.values, len(candidates)
        for place in range(count):
            row = np.uint32(candidates[place])
            for column in range(4):
                out[column, place] = sums[row, column]
            out[4, place] = events[row] + np.float32(5)
        relative, unit = np.float32(100), np.float32(4)
        for place in range(count):
            last = np.float32(2) * out[_NEXT, place] + out[_PREVIOUS, place] + out[_AFTER, place]
            out[5, place] = log_feature(relative * out[_LATER, place] / out[4, place])
            out[4, place] = log_feature(relative * last / out[4, place])
        for feature in range(4):
            for place in range(count):
                out[feature, place] = log_feature(unit * out[feature, place])
        fill(out, 6, count, log_feature(events[query.history[0]]) if len(query.history) else 0.0)
        return 7


class Transitions(Signal):
    """A Markov chain of the first few orders, in plain counts."""

    priors: ClassVar = {
        "straight after the last item": 0.3,
        "straight before the last item": 0.1,
        "soon after the last item": 0.1,
        "after earlier items": 0.1,
        "the last item, beyond popularity": 0.1,
        "earlier items, beyond popularity": 0.02,
        "the last item's events": 0.0,
    }
    monotone = tuple(priors)[:-1]
    is_echoed = True
    per_item = saved = ("partners", "events")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.partners, self.events = Ragged(_PARTNER), np.zeros(0, np.float32)
        self._sums, self._halves = Sums(), (_BLANK, _BLANK)

    def arrays(self) -> TransitionArrays:
        lists = self.partners.lists
        if self._halves[0] is not lists.values:  # the same view while it holds, so that the struct is kept
            self._halves = lists.values, lists.values.view(np.int16)
        return TransitionArrays(lists, self._halves[1], self.events, self._sums.arrays)

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._sums.reserve(items)

    def make_room(self, steps: int) -> bool:
        return self.partners.make_room(steps * (2 * _WINDOW + 2) * 2 * _MOST_PARTNERS)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        forget_partners(self.partners, gone)
