"""Item-to-item models: count pairs within users' histories, and add up what a history is paired with."""

from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Doubles, Floats, Rows
from coawilda.kernels.jit import kernel
from coawilda.kernels.marks import mark, new_marks, take_marked
from coawilda.kernels.ragged import Lists, lacks_room, values_of
from coawilda.models.base import Model, Params
from coawilda.models.parts.bounds import ANY_USER, check_steps, checked_history, checked_rows
from coawilda.models.parts.partners import insert, new_lists, strengthen
from coawilda.steps import HISTORY, Query, Steps

_FAINTEST = 0.001  # history items that would weigh less are passed over
_MOST_WEIGHT = np.float32(100)
_TIE_BREAK = 1e-6


class Counts(NamedTuple):
    """What kernels see of a `Pairs` model."""

    partners: Lists  # C
    events: Doubles  # n
    fades: Floats  # γᵏ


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
        self._marks = new_marks(len(self.counts))

    def learn(self, steps: Steps) -> None:
        check_steps(steps, ANY_USER, self._rows)
        room = 2 * len(self._fades) * (4 * self._kept + 4)  # the worst case for one step
        done = 0
        while (done := _learn(self._counts(), self._kept, self._both_ways, room, steps, done)) < len(steps):
            self.partners.make_room(room)

    def score(self, query: Query, candidates: Rows) -> Floats:
        return self._scores(query, candidates, self._cosine)

    def can_score(self, query: Query) -> bool:
        return len(query.history) > 0

    def propose(self, query: Query, width: int) -> Rows | None:
        history, _ = checked_history(query, self._rows, len(self._fades))
        return _partners_of(self.partners.lists, history, self._marks)

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {"pairs": np.minimum(self._scores(query, candidates, cosine=True), np.float32(1))}

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self.partners.remove_items(gone)

    @property
    def _rows(self) -> int:
        return min(len(self.counts), len(self._sums))  # they differ between `restore` and `reserve`

    def _counts(self) -> Counts:
        return Counts(self.partners.lists, self.counts, self._fades)

    def _scores(self, query: Query, candidates: Rows, cosine: bool) -> Floats:
        rows = self._rows
        history, strengths = checked_history(query, rows, len(self._fades))
        return _scores(self._counts(), self._sums, history, strengths, checked_rows(candidates, rows), cosine)


@kernel
def _learn(counts: Counts, kept: int, both_ways: bool, room: int, steps: Steps, first: int) -> int:
    """Learn from the steps from `first` on. Returns where it stopped, which is early if the lists lack `room`."""
    partners, events, fades = counts
    for place in range(first, len(steps)):
        step = steps[place]
        if step.gain == 0:
            continue
        if lacks_room(partners, room):
            return place
        row, gain = step.item_row, min(step.gain, _MOST_WEIGHT)
        events[row] += gain
        for index in range(min(step.history_length, len(fades))):
            earlier, weight = step.history[index], gain * fades[index]
            if earlier == row:
                continue
            for way in range(1 + both_ways):
                owner, partner = (row, earlier) if way else (earlier, row)
                offset = strengthen(partners, owner, partner, weight)
                if offset >= 0:
                    insert(partners, owner, offset, partner, weight, kept)
    return len(steps)


@kernel
def _partners_of(partners: Lists, history: Rows, marks: Array) -> Rows:
    most = 0
    for row in history:
        for slot in values_of(partners, row):
            mark(marks, np.uint32(slot.item_row))
            most += 1
    rows = np.empty(most, np.int32)
    return rows[: take_marked(marks, rows)]


@kernel
def _scores(counts: Counts, sums: Floats, history: Rows, strengths: Floats, candidates: Rows, cosine: bool) -> Floats:
    partners, events, fades = counts
    reached = 0
    for index in range(len(history)):
        count, strength = max(events[history[index]], 1.0), min(strengths[index], _MOST_WEIGHT)
        share = np.float32(fades[index] * strength / (np.sqrt(count) if cosine else count))
        slots = values_of(partners, history[index])
        reached += len(slots)
        for place in range(len(slots)):
            sums[np.uint32(slots[place].item_row)] += share * slots[place].weight  # unsigned: no check for wrapping

    scores = np.empty(len(candidates), np.float32)
    for place in range(len(candidates)):
        row = np.uint32(candidates[place])
        own = np.float32(events[row])
        scores[place] = sums[row] / np.sqrt(max(own, np.float32(1))) if cosine else sums[row]
        scores[place] += np.float32(_TIE_BREAK) * own / (own + np.float32(100))

    if len(sums) < 8 * reached:
        sums.fill(0)
    else:
        for earlier in history:
            for slot in values_of(partners, earlier):
                sums[slot.item_row] = 0
    return scores
