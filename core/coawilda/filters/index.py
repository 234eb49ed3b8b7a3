"""Answers filters, and keeps the recent answers up to date as items change."""

from collections import OrderedDict
from dataclasses import dataclass

import numpy as np
from pyroaring import BitMap

from coawilda.events import Item
from coawilda.filters.columns import Flags, Scope
from coawilda.filters.language import And, Filter, conditions
from coawilda.filters.table import AttributeTable
from coawilda.kernels.arrays import grown
from coawilda.steps import Selection

_CACHED_FILTERS = 256
_CACHED_ROWS = 100_000_000  # over all filters; a row takes a byte
_FILTERS_REMEMBERED = 4096
_LOGGED_CHANGES = 50_000


@dataclass(slots=True)
class _Answer:
    """Which rows passed a filter at some point in the log of changes."""

    mask: Flags
    size: int  # rows that were tested
    version: int
    names: frozenset[str]
    period: tuple[float, float]  # the times for which it holds
    count: int | None = None  # of those that passed, once it has been asked for


class AttributeIndex:
    """Finds exactly the items that pass a filter. It is derived from the catalogue, so it is never saved.

    A filter that comes again is answered by testing only the rows that changed since. So is each clause of a filter,
    which makes a new price limit beside familiar clauses cost one pass over the prices.

    >>> from coawilda.filters.language import parse_filter
    >>> index = AttributeIndex()
    >>> index.update(0, None, Item("tea", attributes={"price": 4}))
    >>> index.update(1, None, Item("pot", attributes={"price": 30}))
    >>> index.select(parse_filter({"price": {"$lte": 20}}), rows=2, now=0).rows.tolist()
    [0]
    """

    def __init__(self) -> None:
        self.table = AttributeTable()
        self._answers: OrderedDict[Filter, _Answer] = OrderedDict()  # the least recently used first
        self._asked_once: set[int] = set()  # hashes, so that one-off filters do not push others out
        self._changed_rows: list[int] = []
        self._version = 0  # changes so far, of which the log holds the latest
        self._changed_at: dict[str, int] = {}  # for each name that an answer depends on, its latest change

    def update(self, row: int, before: Item | None, after: Item | None) -> None:
        """None stands for an item that is deleted, evicted or not posted."""
        changed = self.table.update(row, before, after)
        if not self._changed_at.keys().isdisjoint(changed):
            self._version += 1
            self._changed_at.update((name, self._version) for name in changed if name in self._changed_at)
            self._changed_rows.append(row)
            if len(self._changed_rows) > _LOGGED_CHANGES:
                del self._changed_rows[: _LOGGED_CHANGES // 2]

    def select(self, node: Filter, rows: int, now: float) -> Selection:
        """Which of the first `rows` rows pass, with ages as at `now`. `rows` must cover every row that was updated.

        The mask belongs to the index: do not write to it, or use it after the next update or at another `now`.
        """
        answer = self._answer(node, rows, now)
        if answer.count is None:
            answer.count = int(np.count_nonzero(answer.mask))
        return Selection(answer.mask, answer.count)

    def mask(self, node: Filter, rows: int, now: float) -> Flags:
        """As `select`, without the work of counting the rows."""
        return self._answer(node, rows, now).mask

    def _answer(self, node: Filter, rows: int, now: float) -> _Answer:
        answer = self._answers.get(node)
        if answer is not None and self._catch_up(node, answer, rows, now):
            if node in self._answers:  # other lists may have pushed it out during a pause
                self._answers.move_to_end(node)
            return answer
        is_familiar = answer is not None or hash(node) in self._asked_once
        answer = self._scan(node, rows, now)
        if is_familiar:
            self._keep(node, answer)
        else:
            if len(self._asked_once) >= _FILTERS_REMEMBERED:
                self._asked_once.clear()
            self._asked_once.add(hash(node))
        return answer

    def _scan(self, node: Filter, rows: int, now: float) -> _Answer:
        if isinstance(node, And):
            mask, period = np.ones(rows, np.bool_), (-np.inf, np.inf)
            for part in node.parts:
                clause = self._answer(part, rows, now)
                mask &= clause.mask[:rows]
                period = _overlap(period, clause.period)
        else:
            mask, period = self.table.test(node, Scope(rows), now), self.table.steady_period(node, Scope(rows), now)
        return _Answer(mask, rows, self._version, frozenset(each.name for each in conditions(node)), period)

    def _keep(self, node: Filter, answer: _Answer) -> None:
        self._answers[node] = answer
        self._answers.move_to_end(node)
        while len(self._answers) > max(min(_CACHED_FILTERS, _CACHED_ROWS // (answer.size + 1)), 4):
            self._answers.popitem(last=False)
        if not answer.names <= self._changed_at.keys():
            names = frozenset().union(*(kept.names for kept in self._answers.values()))
            self._changed_at = {name: self._changed_at.get(name, 0) for name in names}

    def _catch_up(self, node: Filter, answer: _Answer, rows: int, now: float) -> bool:
        """Test the rows that are new or have changed. False if a scan is needed, or would be quicker."""
        is_stale = any(self._changed_at[name] > answer.version for name in answer.names)
        missed = self._version - answer.version if is_stale else 0
        if not answer.period[0] <= now <= answer.period[1] or missed > len(self._changed_rows) or rows < answer.size:
            return False
        if missed + rows - answer.size > 64 + rows // 64:
            return False
        if missed or rows > answer.size:
            changed = BitMap(self._changed_rows[len(self._changed_rows) - missed :])
            changed.add_range(answer.size, rows)
            scope = Scope.of(changed)
            assert scope.rows is not None
            # These two may pause, so the answer changes only after both.
            passing, period = self.table.test(node, scope, now), self.table.steady_period(node, scope, now)
            answer.mask, answer.size, answer.period = grown(answer.mask, rows), rows, _overlap(answer.period, period)
            if answer.count is not None:
                answer.count += int(np.count_nonzero(passing) - np.count_nonzero(answer.mask[scope.rows]))
            answer.mask[scope.rows] = passing
        answer.version = self._version
        return True


def _overlap(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    return max(first[0], second[0]), min(first[1], second[1])
