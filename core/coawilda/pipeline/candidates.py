"""Chooses which eligible items are worth scoring, and checks what a model says of them."""

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Floats, Rows
from coawilda.kernels.jit import inline
from coawilda.kernels.top_k import best
from coawilda.models.base import Model
from coawilda.native.methods import compiled
from coawilda.pipeline.cursors import DEEPEST
from coawilda.pipeline.eligibility import Gate, Rule
from coawilda.steps import Query

_WIDTH = 40
_LARGE, _HUGE = 50_000, 500_000  # catalogues in which ever more items come close to the best
_TRUSTED_DEPTH = 4  # a short list holds the best of this many times the items asked for
_SCAN_WIDTHS = 8  # up to this many widths of items, scoring all costs no more than choosing some


class Scout:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    @compiled
    def candidates(self, model: Model, query: Query, rule: Rule, count: int) -> Rows:
        """Rows that nearly always hold the model's best `count`, and never too few of them while more are eligible.

        A short list knows nothing of filters. Where they take the best of it, all that they leave is scored instead.
        """
        gate = self._gate
        pool = gate.pool(rule)
        width = _WIDTH * (1 + (len(pool) >= _LARGE) + (len(pool) >= _HUGE)) + count
        is_broad = len(rule.barred) > DEEPEST  # whole categories, rather than earlier pages or a few ids
        width += width if is_broad else len(rule.barred)
        if len(pool) <= _SCAN_WIDTHS * width:
            return gate.admit(rule, pool)

        proposed = None if rule.is_narrowed else model.propose(query, width)
        if proposed is not None:
            if not _are_below(proposed, len(pool)):
                raise IndexError("a model proposed a row that no item has")
            admitted = gate.admit(rule, proposed)
            is_long_enough = len(admitted) >= count + max(10, count // 3)
            if is_long_enough and not (is_broad and self._is_gutted(model, query, rule, proposed, count)):
                return admitted

        return gate.admit(rule, pool)

    @compiled
    def scores(self, model: Model, query: Query, candidates: Rows) -> Floats:
        scores = model.score(query, candidates)
        if len(scores) != len(candidates):
            self._refuse(model, scores, candidates)
        return scores

    def _is_gutted(self, model: Model, query: Query, rule: Rule, proposed: Rows, count: int) -> bool:
        """Whether the filter takes the short list's best, so that the list would come from its thin tail."""
        unfiltered = self._gate.admit(rule._replace(barred=NO_ROWS), proposed)
        leading = unfiltered[best(self.scores(model, query, unfiltered), unfiltered, _TRUSTED_DEPTH * count)]
        return len(self._gate.admit(rule, leading)) < count

    def _refuse(self, model: Model, scores: Floats, candidates: Rows) -> None:
        raise ValueError(f"{type(model).__name__} gave {scores.shape} scores for {len(candidates)} candidates")


@inline
def _are_below(rows: Rows, limit: int) -> bool:
    highest = np.uint32(0)
    for place in range(len(rows)):
        highest = max(highest, np.uint32(rows[place]))  # unsigned, so that a negative row is too high as well
    return bool(highest < limit)
