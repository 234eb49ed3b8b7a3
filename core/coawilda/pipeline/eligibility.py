"""The one rule for which items may be in a list. It applies before anything is scored."""

from typing import NamedTuple

import numpy as np

from coawilda.data.catalogue import LIVE
from coawilda.data.ledger import Facts
from coawilda.kernels.arrays import NO_ROWS, Rows, grown
from coawilda.kernels.ragged import values_of
from coawilda.native.methods import compiled
from coawilda.steps import STRANGER


class Rule(NamedTuple):
    """What one request allows. Hidden, deleted, expired, too old and disliked items are never allowed."""

    user_row: int
    now: float  # for expiry
    include_seen: bool
    barred: Rows
    is_narrowed: bool  # to the rows `within`, rather than the whole catalogue
    within: Rows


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

    @compiled
    def plain_rule(self, user_row: int, include_seen: bool) -> Rule:
        """The rule of a list with no filters."""
        no_rows = np.empty(0, np.int32)
        return Rule(user_row, self._facts.clock[0].now, include_seen, no_rows, False, no_rows)

    @compiled
    def pool(self, rule: Rule) -> Rows:
        """The rows that a list draws on, eligible or not."""
        return rule.within if rule.is_narrowed else self._every_row[: self._facts.totals[0].item_rows]

    @compiled
    def admit(self, rule: Rule, rows: Rows) -> Rows:
        """Those of `rows` that are eligible, once each. They must come from `pool`."""
        facts, closed = self._facts, self._closed
        turn = self._turn = self._turn + 1
        if rule.user_row != STRANGER:
            weights = facts.feedback.weights
            for entry in values_of(facts.users.seen.lists, rule.user_row):
                if not rule.include_seen or weights[entry.type] < 0:
                    closed[entry.item_row] = turn
        for row in rule.barred:
            closed[row] = turn

        items, now, oldest = facts.catalogue.table, rule.now, facts.clock[0].now - self._max_age
        admitted, count = np.empty(len(rows), np.int32), 0
        for place in range(len(rows)):
            row = np.uint32(rows[place])
            item = items[row]
            admitted[np.uint32(count)] = row
            count += (closed[row] != turn) & (item.status == LIVE) & (item.expires > now) & (item.born >= oldest)
            closed[row] = turn
        return admitted[:count]
