"""Items that people take to close together."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import kernel
from coawilda.kernels.partners import forget_partners, pairs_of, place_of_partner, prefetch_partners, strengthen
from coawilda.kernels.ragged import Lists, Ragged, values_of
from coawilda.kernels.simd import load, store, vector_of
from coawilda.kernels.structs import struct
from coawilda.models.component import Params
from coawilda.signals.base import Signal, log_feature
from coawilda.signals.sums import Sums, SumsArrays, best_reached, clear, line_of, reach
from coawilda.steps import FOLLOWING, HISTORY, Query, Selection, Steps

_PARTNER = record_type([("item_row", "i4"), ("weight", "f4")])
_BLANK = np.zeros(1, _PARTNER)
_MOST_PARTNERS = 256
_HALF_APART = 4.0  # a pair this many steps apart counts half
_BACKWARDS = 0.7
_FULL = 2.0**14  # an item with this much weight halves it all, so that old partners can be overtaken
_DEPTH = 24  # of the history that a list looks at
_DISLIKES = 8
_SCALE = np.float32(2)  # of the features, whose weights would otherwise take long to grow large enough
_DAMPING = np.float32(0.8)
_FAST_FADE = 0.6  # per step back in it
_LATEST, _EARLIER, _SQUARES, _DISLIKED = range(4)


@struct
class CovisitArrays(NamedTuple):
    partners: Lists
    totals: Floats
    sums: SumsArrays
    fade: float

    @kernel
    def learn(self, steps: Steps) -> None:
        partners, totals = self.partners, self.totals
        for step in steps:
            if step.gain == 0:
                continue
            earlier, later = step.history[: step.history_length], step.following[: step.following_length]
            pairs = pairs_of(step.item_row, earlier, later)
            for pair in pairs:
                share = (1.0 if pair.is_forward else _BACKWARDS) * _HALF_APART / (_HALF_APART + pair.apart)
                pair.weight = min(step.gain, 3) * share
                totals[pair.row] += pair.weight
            strengthen(partners, pairs, totals, _MOST_PARTNERS, _BLANK)
            if totals[step.item_row] > _FULL:
                totals[step.item_row] /= 2
                for slot in values_of(partners, step.item_row):
                    slot.weight /= 2

    @kernel
    def prepare(self, query: Query) -> None:
        spans, slots, totals = self.partners.spans, self.partners.values, self.totals
        sums, is_reached, reached, count = self.sums.values, self.sums.is_reached, self.sums.rows, 0
        prefetch_partners(self.partners, query.history[:_DEPTH])
        clear(self.sums)
        liked, fast_fade, slow_fade = min(len(query.history), _DEPTH), 1.0, 1.0
        for index in range(liked + min(len(query.dislikes), _DISLIKES)):
            row = query.history[index] if index < liked else query.dislikes[index - liked]
            damping = np.float32(600 / (totals[row] + 40)) ** _DAMPING  # popular items go with everything
            strength = query.strengths[index] * damping if index < liked else 0.0
            fast, slow = strength * fast_fade, strength * slow_fade
            fast_fade, slow_fade = fast_fade * _FAST_FADE, slow_fade * self.fade
            by_weight = vector_of(fast, slow, 0, damping * (index >= liked))
            by_square = vector_of(0, 0, slow * slow, 0)
            span = spans[row]
            for place in range(span.start, span.start + span.length):
                slot = slots[np.uint64(place)]
                partner, weight = line_of(slot, place, len(sums)), slot.weight
                count = reach(is_reached, reached, count, partner)
                store(sums, (partner, 0), load(sums, (partner, 0), 4) + weight * (by_weight + weight * by_square))
        self.sums.length[0] = count

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        totals, sums, rows = self.totals, self.sums.values, self.sums.rows[: self.sums.length[0]]
        merits = np.empty(len(rows), np.float32)
        for place in range(len(rows)):
            row = np.uint32(rows[place])
            merit = sums[row, _LATEST] + sums[row, _EARLIER]
            merits[place] = merit * merit * sums[row, _SQUARES] / (totals[row] + np.float32(20))
        return best_reached(merits, rows, selection, 2 * width + query.seen_count // 4)

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        totals, sums, count = self.totals, self.sums.values, len(candidates)
        for place in range(count):
            row = np.uint32(candidates[place])
            out[0, place], out[1, place] = sums[row, _LATEST], sums[row, _EARLIER]
            out[2, place], out[4, place] = sums[row, _SQUARES], sums[row, _DISLIKED]
            out[3, place] = totals[row] + np.float32(20)
        for place in range(count):
            total = out[3, place]
            out[2, place] = _SCALE * log_feature(np.sqrt(out[2, place] / total) * np.float32(1 / 0.03))
            out[3, place] = _SCALE * log_feature((out[0, place] + out[1, place]) / total * np.float32(1 / 0.003))
            out[4, place] = _SCALE * log_feature(out[4, place] / total * np.float32(1 / 0.01))
            out[0, place] = _SCALE * log_feature(out[0, place] * np.float32(1 / 0.1))
            out[1, place] = _SCALE * log_feature(out[1, place] * np.float32(1 / 0.3))
        return 5 if len(query.dislikes) else 4

    @kernel
    def likeness(self, rows: Rows, others: Rows) -> Table:
        spans, slots, totals = self.partners.spans, self.partners.values, self.totals
        alike = np.zeros((len(rows), len(others)), np.float32)
        for line in range(len(rows)):
            span = spans[rows[line]]
            for place in range(len(others) if span.length else 0):
                found = place_of_partner(slots, span, others[place])
                if found >= 0:
                    scale = np.sqrt((totals[rows[line]] + 10) * (totals[others[place]] + 10))
                    alike[line, place] = np.sqrt(slots[found].weight / scale)
        return alike


class Covisits(Signal):
    """Counts pairs of items that lie near each other in a history, and adds up what a user's is paired with."""

    priors: ClassVar = {
        "latest items": 0.5,
        "earlier items": 0.3,
        "strongest link": 0.3,
        "beyond popularity": 0.3,
        "disliked items": -0.5,
    }
    monotone = tuple(priors)
    is_echoed = True
    per_item = saved = ("partners", "totals")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.partners, self.totals = Ragged(_PARTNER), np.zeros(0, np.float32)
        self._sums = Sums()

    def arrays(self) -> CovisitArrays:
        return CovisitArrays(self.partners.lists, self.totals, self._sums.arrays, self._params.covisit_fade)

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._sums.reserve(items)

    def make_room(self, steps: int) -> bool:
        return self.partners.make_room(steps * (HISTORY + FOLLOWING + 2) * 2 * _MOST_PARTNERS)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        forget_partners(self.partners, gone)
