"""Item-to-item models: count pairs within users' histories, and add up what a history is paired with."""

import numpy as np

from coawilda.arrays import NO_ROWS, Array, Doubles, Floats, Rows
from coawilda.config import Config
from coawilda.jit import kernel
from coawilda.models.base import Model, Params
from coawilda.models.parts.partners import new_lists, strengthen
from coawilda.ragged import Lists, values_of
from coawilda.steps import HISTORY, Query, Steps

_FAINTEST = 0.001  # history items that would weigh less are passed over
_MOST_WEIGHT = np.float32(100)
_STEPS_AT_A_TIME = 16  # room is made for the worst case, which is large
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
        fades = (decay ** np.arange(HISTORY)).astype(np.float32)
        self._fades = fades[fades >= _FAINTEST]
        self._kept, self._both_ways, self._cosine = kept, both_ways, cosine

    def learn(self, steps: Steps) -> None:
        for first in range(0, len(steps), _STEPS_AT_A_TIME):
            some = steps[first : first + _STEPS_AT_A_TIME]
            self.partners.make_room(len(some) * 2 * len(self._fades) * (4 * self._kept + 4))
            _learn(self.partners.lists, self.counts, self._fades, self._kept, self._both_ways, some)

    def score(self, query: Query, candidates: Rows) -> Floats:
        return self._scores(query, candidates, self._cosine)

    def can_score(self, query: Query) -> bool:
        return len(query.history) > 0

    def propose(self, query: Query, width: int) -> Rows:
        rows = query.history[: len(self._fades)].tolist()
        return np.concatenate([NO_ROWS, *(self.partners[row]["item_row"] for row in rows)])

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {"pairs": np.minimum(self._scores(query, candidates, cosine=True), np.float32(1))}

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self.partners.remove_items(gone)

    def _scores(self, query: Query, candidates: Rows, cosine: bool) -> Floats:
        scores = np.empty(len(candidates), np.float32)
        _score(
            self.partners.lists,
            self.counts,
            self._sums,
            self._fades,
            cosine,
            query.history,
            query.strengths,
            candidates,
            scores,
        )
        return scores


@kernel
def _learn(partners: Lists, counts: Doubles, fades: Floats, kept: int, both_ways: bool, steps: Steps) -> None:
    for step in steps:
        if step.gain == 0:
            continue
        row, gain = step.item_row, min(step.gain, _MOST_WEIGHT)
        counts[row] += gain
        for index in range(min(step.history_length, len(fades))):
            earlier, weight = step.history[index], gain * fades[index]
            if earlier != row:
                strengthen(partners, earlier, row, weight, kept)
                if both_ways:
                    strengthen(partners, row, earlier, weight, kept)


@kernel
def _score(
    partners: Lists,
    counts: Doubles,
    sums: Floats,
    fades: Floats,
    cosine: bool,
    history: Rows,
    strengths: Floats,
    candidates: Rows,
    scores: Floats,
) -> None:
    depth, reached = min(len(history), len(fades)), 0
    for index in range(depth):
        count = max(counts[history[index]], 1.0)
        share = np.float32(fades[index] * min(strengths[index], _MOST_WEIGHT) / (np.sqrt(count) if cosine else count))
        slots = values_of(partners, history[index])
        reached += len(slots)
        for place in range(len(slots)):
            sums[np.uint32(slots[place].item_row)] += share * slots[place].weight  # unsigned: no check for wrapping

    for place in range(len(candidates)):
        row = np.uint32(candidates[place])
        count = np.float32(counts[row])
        scores[place] = sums[row] / np.sqrt(max(count, np.float32(1))) if cosine else sums[row]
        scores[place] += np.float32(_TIE_BREAK) * count / (count + np.float32(100))

    if len(sums) < 8 * reached:
        sums.fill(0)
    else:
        for index in range(depth):
            for slot in values_of(partners, history[index]):
                sums[slot.item_row] = 0
