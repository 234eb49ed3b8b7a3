"""Chooses which eligible items are worth scoring."""

import numpy as np
from msgspec.structs import replace

from coawilda.arrays import NO_ROWS, Rows
from coawilda.models.base import Model
from coawilda.serving.cursors import DEEPEST
from coawilda.serving.eligibility import Gate, Rule
from coawilda.steps import Query

_WIDTH = 40
_LARGE_CATALOGUE = 50_000  # where more items come close to the best
_SCAN_WIDTHS = 8  # up to this many widths of items, scoring all costs no more than choosing some
_LARGEST_SCAN = 100_000
_WIDE = 2000


def find_candidates(gate: Gate, model: Model, query: Query, rule: Rule, count: int) -> Rows:
    """Rows that nearly always hold the model's best `count`, and never too few of them while more are eligible.

    A short list knows nothing of filters. Where they take much of it, all that they leave is scored instead.
    """
    pool = gate.pool(rule)
    width = (_WIDTH if len(pool) < _LARGE_CATALOGUE else 2 * _WIDTH) + count
    if len(rule.barred) <= DEEPEST:  # earlier pages, say, which took the best of any short list
        width += len(rule.barred)
    if len(pool) <= _SCAN_WIDTHS * width:
        return gate.admit(rule, pool)

    if rule.within is None and (proposed := model.propose(query, width)) is not None:
        admitted = gate.admit(rule, proposed)
        if len(admitted) >= count + max(10, count // 3) and not _is_gutted(gate, rule, proposed, admitted):
            return admitted

    eligible = gate.admit(rule, pool)
    if len(eligible) <= _LARGEST_SCAN or (proposed := model.propose(query, _WIDE + width)) is None:
        return eligible
    sample = eligible[:: max(1, len(eligible) // (_WIDE + count))]
    return gate.admit(rule, np.concatenate([proposed[np.isin(proposed, eligible, kind="table")], sample]))


def _is_gutted(gate: Gate, rule: Rule, proposed: Rows, admitted: Rows) -> bool:
    return len(rule.barred) > DEEPEST and len(admitted) < 0.75 * len(
        gate.admit(replace(rule, barred=NO_ROWS), proposed)
    )
