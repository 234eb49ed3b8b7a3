"""The columns of all attributes, and what a filter means for them."""

from collections.abc import Mapping
from difflib import get_close_matches
from itertools import islice

import numpy as np

from coawilda.data.attributes import AGE_HOURS, BUILT_IN, CATEGORIES
from coawilda.errors import InputError
from coawilda.events import Attribute, Item
from coawilda.filters.columns import BOOLEANS, NUMBERS, ORDER, STRINGS, Column, Flags, NumberColumn, Scope, is_among
from coawilda.filters.language import (
    AllOf,
    And,
    AnyOf,
    Comparison,
    Condition,
    Exceeds,
    Exists,
    Filter,
    Not,
    Or,
    conditions,
)
from coawilda.kernels.arrays import Doubles
from coawilda.kernels.jit import kernel
from coawilda.pauses import may_pause

_HOUR = 3600
_ROUNDING = 0.001  # seconds; more than the arithmetic on any date can be off by
_NAMES_SEARCHED = 1000  # for one that a misspelt name resembles
_NO_ATTRIBUTES: Mapping[str, Attribute] = {}


class AttributeTable:
    """Items by column. A name has a column for as long as some item has it."""

    def __init__(self) -> None:
        self._columns = {CATEGORIES: Column()}
        self._dates = NumberColumn()

    def update(self, row: int, before: Item | None, after: Item | None) -> list[str]:
        """Returns the names whose values changed."""
        changed = []
        old_date, new_date = _date(before), _date(after)
        if old_date != new_date:
            changed.append(AGE_HOURS)
            if old_date is not None:
                self._dates.remove(row)
            if new_date is not None:
                self._dates.add(row, new_date)
        if self._replace(row, CATEGORIES, before.categories if before else None, after.categories if after else None):
            changed.append(CATEGORIES)
        old, new = (before and before.attributes) or _NO_ATTRIBUTES, (after and after.attributes) or _NO_ATTRIBUTES
        if old is not new:
            changed += [name for name in {**old, **new} if self._replace(row, name, old.get(name), new.get(name))]
        return changed

    def __contains__(self, name: str) -> bool:
        return name in self._columns or name in BUILT_IN

    def check_name(self, name: str) -> None:
        if name not in self:
            close = get_close_matches(name, [AGE_HOURS, *islice(self._columns, _NAMES_SEARCHED)], 1)
            raise InputError(f"no item has the attribute {name!r}" + (f"; did you mean {close[0]!r}?" if close else ""))

    def check(self, node: Filter) -> None:
        """Refuse a filter on an attribute that no item has, or with a kind of value that it never has."""
        for condition in conditions(node):
            self.check_name(name := condition.name)
            if name in BUILT_IN:
                held = [STRINGS if name == CATEGORIES else NUMBERS]
            else:
                held = [kind for kind, count in self._columns[name].counts.items() if count]
            if wrong := _kinds(condition).difference(held):
                raise InputError(f"attribute {name!r} holds {' and '.join(held)}, not {min(wrong)}")

    def test(self, node: Filter, scope: Scope, now: float) -> Flags:
        """A new array that says which rows pass."""
        if isinstance(node, Not):
            return ~self.test(node.part, scope, now)
        if isinstance(node, And | Or):
            flags = np.full(scope.size, isinstance(node, And))
            combine = np.logical_and if isinstance(node, And) else np.logical_or
            for part in node.parts:
                combine(flags, self.test(part, scope, now), out=flags)
            return flags
        if isinstance(node, Exceeds):
            totals = np.zeros(scope.size, np.int32)
            for part, weight in zip(node.parts, node.weights, strict=True):
                totals += self.test(part, scope, now) * np.int32(weight)
            return totals > node.level
        return self._test_condition(node, scope, now)

    def steady_period(self, node: Filter, scope: Scope, now: float) -> tuple[float, float]:
        """The times around `now` between which none of these rows ages into or out of a filter."""
        start, end = -np.inf, np.inf
        for condition in conditions(node):
            if condition.name != AGE_HOURS or isinstance(condition, Exists):
                continue
            if not isinstance(condition, Comparison):
                return now, now
            may_pause()
            behind, ahead = _nearest(self._dates.values(scope), now - condition.bound * _HOUR)
            start, end = max(start, now - behind + _ROUNDING), min(end, now + ahead - _ROUNDING)
        return (start, end) if start <= now <= end else (now, now)

    def _test_condition(self, node: Condition, scope: Scope, now: float) -> Flags:
        may_pause()
        if node.name == AGE_HOURS:
            return _test_ages(node, np.maximum(now - self._dates.values(scope), 0) / _HOUR)
        if (column := self._columns.get(node.name)) is None:
            return np.zeros(scope.size, np.bool_)
        if isinstance(node, Exists):
            return scope.flags(column.rows)
        if isinstance(node, Comparison):
            return column.compare(node.operator, node.bound, scope)
        return (column.any_of if isinstance(node, AnyOf) else column.all_of)(node.terms, node.numbers, scope)

    def _replace(self, row: int, name: str, old: Attribute | None, new: Attribute | None) -> bool:
        if old == new and type(old) is type(new):
            return False
        column = self._columns.get(name) or self._columns.setdefault(name, Column())
        if old is not None:
            column.remove(row, old)
        if new is not None:
            column.add(row, new)
        elif not column.rows and name != CATEGORIES:
            del self._columns[name]
        return True


def _date(item: Item | None) -> float | None:
    """An item that came before there was any time has an age of 0."""
    return None if item is None else np.inf if item.timestamp is None else item.timestamp


def _kinds(condition: Condition) -> set[str]:
    if isinstance(condition, AnyOf | AllOf):
        kinds = {BOOLEANS if kind is bool else STRINGS for kind in set(map(type, condition.terms))}
        return kinds | {NUMBERS} if condition.numbers else kinds
    return {NUMBERS} if isinstance(condition, Comparison) else set()


def _test_ages(condition: Condition, ages: Doubles) -> Flags:
    if isinstance(condition, Exists):
        return ~np.isnan(ages)
    if isinstance(condition, Comparison):
        return ORDER[condition.operator](ages, float(condition.bound))
    if not condition.numbers or (isinstance(condition, AllOf) and len(condition.numbers) + len(condition.terms) > 1):
        return np.zeros(len(ages), np.bool_)
    return is_among(ages, condition.numbers)


@kernel
def _nearest(dates: Doubles, moment: float) -> tuple[float, float]:
    """How far it is from `moment` back to a date, and on to one."""
    behind, ahead = np.inf, np.inf
    for place in range(len(dates)):
        gap = dates[place] - moment
        if 0 <= gap < ahead:
            ahead = gap
        if 0 <= -gap < behind:
            behind = -gap
    return behind, ahead
