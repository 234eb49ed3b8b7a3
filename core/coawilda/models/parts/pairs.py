"""Item-to-item models: count pairs within users' histories, and add up what a history is paired with."""

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.marks import mark, new_marks, take_marked
from coawilda.kernels.ragged import lacks_room, values_of
from coawilda.models.base import Model, Params
from coawilda.models.parts.partners import new_lists, strengthen
from coawilda.native.methods import compiled
from coawilda.steps import HISTORY, Query, Steps

_FAINTEST = 0.001  # history items that would weigh less are passed over
_MOST_WEIGHT = np.float32(100)
_TIE_BREAK = 1e-6


class Pairs(Model):
    """When item j follows item i with k items between them, C[i, j] grows by γᵏ, and C[j, i] too if `both_ways`.

    With n for an item's count of events, and hₖ for the history, newest first:

        score(j) = Σₖ γᵏ C[hₖ, j] / (n(hₖ)¹⁻ᵃ n(j)ᵃ)

    where a is ½ for `cosine`, and otherwise 0. Ties, as among items with no pair, go to the greater n.
    """

    per_item = ("partners", "counts", "_sums")

    def __init__(
        self, params: Params, config: Config, *, decay: float, kept: int, both_ways: bool, cosine: bool = False
    ) -> None:
        super().__init__(params, config)
        self.partners = new_lists()
        self.counts = np.zeros(0, np.float64)
        self._sums = np.zeros(0, np.float32)  # scratch, all zeros between calls
        self._marks = new_marks(0)
        fades = (decay ** np.arange(HISTORY)).astype(np.float32)
        self._fades = fades[fades >= _FAINTEST]
        self._kept, self._both_ways, self._cosine = kept, both_ways, cosine

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._marks = new_marks(items)

    @compiled
    def learn(self, steps: Steps) -> None:
        partners, counts = self.partners.lists, self.counts
        fades, kept, both_ways = self._fades, self._kept, self._both_ways
        room = 2 * len(fades) * (4 * kept + 4)  # the worst case for one step
        for step in steps:
            if step.gain == 0:
                continue
            if lacks_room(partners, room):
                self.partners.make_room(room)
                partners = self.partners.lists
            row, gain = step.item_row, min(step.gain, _MOST_WEIGHT)
            counts[row] += gain
            for index in range(min(step.history_length, len(fades))):
                earlier, weight = step.history[index], gain * fades[index]
                if earlier != row:
                    strengthen(partners, earlier, row, weight, kept)
                    if both_ways:
                        strengthen(partners, row, earlier, weight, kept)

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        return self._scores(query, candidates, self._cosine)

    @compiled
    def can_score(self, query: Query) -> bool:
        return len(query.history) > 0

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        partners, marks, most = self.partners.lists, self._marks, 0
        for row in query.history[: len(self._fades)]:
            for slot in values_of(partners, row):
                mark(marks, np.uint32(slot.item_row))
                most += 1
        rows = np.empty(most, np.int32)
        return rows[: take_marked(marks, rows)]

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {"pairs": np.minimum(self._scores(query, candidates, cosine=True), np.float32(1))}

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self.partners.remove_items(gone)

    @compiled
    def _scores(self, query: Query, candidates: Rows, cosine: bool) -> Floats:
        partners, counts, sums, fades = self.partners.lists, self.counts, self._sums, self._fades
        history, reached = query.history[: len(fades)], 0
        for index in range(len(history)):
            count, strength = max(counts[history[index]], 1.0), min(query.strengths[index], _MOST_WEIGHT)
            share = np.float32(fades[index] * strength / (np.sqrt(count) if cosine else count))
            slots = values_of(partners, history[index])
            reached += len(slots)
            for place in range(len(slots)):
                sums[np.uint32(slots[place].item_row)] += share * slots[place].weight  # unsigned: no check for wrapping

        scores = np.empty(len(candidates), np.float32)
        for place in range(len(candidates)):
            row = np.uint32(candidates[place])
            events = np.float32(counts[row])
            scores[place] = sums[row] / np.sqrt(max(events, np.float32(1))) if cosine else sums[row]
            scores[place] += np.float32(_TIE_BREAK) * events / (events + np.float32(100))

        if len(sums) < 8 * reached:
            sums.fill(0)
        else:
            for earlier in history:
                for slot in values_of(partners, earlier):
                    sums[slot.item_row] = 0
        return scores
