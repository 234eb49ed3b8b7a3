"""Chooses which eligible items are worth scoring."""

import numpy as np

from coawilda.arrays import Rows
from coawilda.jit import inline
from coawilda.models.base import Model
from coawilda.native.methods import compiled
from coawilda.serving.cursors import DEEPEST
from coawilda.serving.eligibility import Gate, Rule
from coawilda.steps import Query

_WIDTH = 40
_LARGE_CATALOGUE = 50_000  # where more items come close to the best
_SCAN_WIDTHS = 8  # up to this many widths of items, scoring all costs no more than choosing some
_LARGEST_SCAN = 100_000
_WIDE = 2000


class Scout:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    @compiled
    def candidates(self, model: Model, query: Query, rule: Rule, count: int) -> Rows:
        """Rows that nearly always hold the model's best `count`, and never too few of them while more are eligible.

        A short list knows nothing of filters. Where they take much of it, all that they leave is scored instead.
        """
        gate = self._gate
        pool = gate.pool(rule)
        width = (_WIDTH if len(pool) < _LARGE_CATALOGUE else 2 * _WIDTH) + count
        if len(rule.barred) <= DEEPEST:  # earlier pages, say, which took the best of any short list
            width += len(rule.barred)
        if len(pool) <= _SCAN_WIDTHS * width:
            return gate.admit(rule, pool)

        proposed = None if rule.is_narrowed else model.propose(query, width)
        if proposed is not None:
            if not _are_below(proposed, len(pool)):
                raise IndexError("a model proposed a row that no item has")
            admitted = gate.admit(rule, proposed)
            is_long_enough = len(admitted) >= count + max(10, count // 3)
            if is_long_enough and not (len(rule.barred) > DEEPEST and self._is_gutted(rule, proposed, admitted)):
                return admitted

        eligible = gate.admit(rule, pool)
        return eligible if len(eligible) <= _LARGEST_SCAN else self._thinned(model, query, rule, eligible, width)

    def _is_gutted(self, rule: Rule, proposed: Rows, admitted: Rows) -> bool:
        return len(admitted) < 0.75 * len(self._gate.admit(rule._replace(barred=rule.barred[:0]), proposed))

    def _thinned(self, model: Model, query: Query, rule: Rule, eligible: Rows, width: int) -> Rows:
        """What is eligible of a much wider short list, and an even sample of the rest."""
        if (proposed := model.propose(query, _WIDE + width)) is None:
            return eligible
        proposed = np.asarray(proposed, np.int32)
        sample = eligible[:: max(1, len(eligible) // (_WIDE + width))]
        return self._gate.admit(rule, np.concatenate([proposed[np.isin(proposed, eligible, kind="table")], sample]))


@inline
def _are_below(rows: Rows, limit: int) -> bool:
    highest = np.uint32(0)
    for place in range(len(rows)):
        highest = max(highest, np.uint32(rows[place]))  # unsigned, so that a negative row is too high as well
    return bool(highest < limit)
