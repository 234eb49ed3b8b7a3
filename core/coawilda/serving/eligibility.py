"""The one rule for which items may be in a list. It applies before anything is scored."""

import numpy as np
from msgspec import Struct

from coawilda.arrays import NO_ROWS, Array, Floats, Rows, grown
from coawilda.facts.catalogue import LIVE
from coawilda.facts.ledger import Facts
from coawilda.jit import fixed_types


class Rule(Struct, frozen=True, gc=False):
    """What one request allows. Hidden, deleted, expired, too old and disliked items are never allowed."""

    seen: Array  # the user's seen list
    now: float  # for expiry
    include_seen: bool = False
    barred: Rows = NO_ROWS
    within: Rows | None = None  # None for the whole catalogue


class Gate:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        max_age_hours = facts.config.max_age_hours
        self._max_age = np.inf if max_age_hours is None else max_age_hours * 3600.0
        self._closed = np.zeros(0, np.int64)  # scratch: the last turn in which each row was met or ruled out
        self._turn = 0
        self._every_row = NO_ROWS

    def reserve(self, items: int) -> None:
        self._closed = grown(self._closed, items)
        if len(self._every_row) < items:
            self._every_row = np.arange(len(self._closed), dtype=np.int32)

    def pool(self, rule: Rule) -> Rows:
        """The rows that a list draws on, eligible or not."""
        return self._every_row[: self._facts.item_rows] if rule.within is None else rule.within

    def admit(self, rule: Rule, rows: Rows) -> Rows:
        """Those of `rows` that are eligible, once each. They must come from `pool`."""
        facts = self._facts
        self._turn += 1
        admitted = np.empty(len(rows), np.int32)
        limits = (facts.now - self._max_age, rule.now, 0.0 if rule.include_seen else np.inf, self._turn)
        table, weights = facts.catalogue.table, facts.feedback.weights
        return admitted[: _admit(table, self._closed, rule.seen, weights, rule.barred, limits, rows, admitted)]


@fixed_types
def _admit(
    items: Array,
    closed: Array,
    seen: Array,
    weights: Floats,
    barred: Rows,
    limits: tuple[float, float, float, int],
    rows: Rows,
    admitted: Rows,
) -> int:
    earliest_birth, now, least_weight_if_seen, turn = limits
    for entry in seen:
        if weights[entry.type] < least_weight_if_seen:
            closed[entry.item_row] = turn
    for row in barred:
        closed[row] = turn
    count = 0
    for place in range(len(rows)):
        index = np.uint32(rows[place])
        item = items[index]
        admitted[np.uint32(count)] = index
        count += (closed[index] != turn) & (item.status == LIVE) & (item.expires > now) & (item.born >= earliest_birth)
        closed[index] = turn
    return count
