"""The business rules of a list, read from its options."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

from coawilda.data.attributes import AGE_HOURS, CATEGORIES, to_name
from coawilda.data.values import to_id, to_number
from coawilda.errors import InputError
from coawilda.filters.language import NO_FILTER, Filter, Not, Parser, conjunction, in_categories, parse_filter
from coawilda.filters.table import AttributeTable
from coawilda.pipeline.paging import DEEPEST

MAX_BOOSTS = 20
MAX_FACTOR = 1e6
MAX_PINS = 100
LOG_UNIT = 100_000  # boosts are whole numbers of these in a factor's log, so that their sums compare exactly


class Boost(NamedTuple):
    filter: Filter
    weight: int  # the log of its factor, times LOG_UNIT


class Pin(NamedTuple):
    position: int  # from 1, over all pages
    item_id: str


class Rules(NamedTuple):
    """Each field is the option of that name, in the form that its stage works with."""

    filter: Filter = NO_FILTER
    category: Filter = NO_FILTER
    exclude_category: Filter = NO_FILTER
    boost: tuple[Boost, ...] = ()
    pin: tuple[Pin, ...] = ()  # by position
    distinct: str | None = None
    diversity: float = 0.0

    @property
    def selection(self) -> Filter:
        parts = [part for part in (self.filter, self.category, self.exclude_category) if part is not NO_FILTER]
        return conjunction(parts) if parts else NO_FILTER

    @property
    def reranks(self) -> bool:
        return bool(self.boost or self.pin or self.distinct or self.diversity)

    def with_options(self, options: Mapping[str, Any], attributes: AttributeTable | None = None) -> Rules:
        """Their filter is added to this one, and their other rules replace these.

        With `attributes`, it refuses a rule on an attribute that no item has, or with the wrong kind of value.
        """
        given = {}
        for name, value in options.items():
            if name in _PARSERS and value is not None:
                try:
                    given[name] = _PARSERS[name](value, attributes)
                except InputError as error:
                    raise InputError(f"{name}: {error}") from None
        if "filter" in given:
            given["filter"] = conjunction((self.filter, given["filter"]))
        return self._replace(**given) if given else self


NO_RULES = Rules()


def _filter(given: object, attributes: AttributeTable | None) -> Filter:
    return _checked(parse_filter(given), attributes)


def _boosts(given: object, attributes: AttributeTable | None) -> tuple[Boost, ...]:
    parser, boosts = Parser(), []
    for entry in _entries(given, ("filter", "factor"), MAX_BOOSTS):
        factor = to_number(entry["factor"], "a factor")
        if not 1 / MAX_FACTOR <= factor <= MAX_FACTOR:
            raise InputError(f"a factor must lie between {1 / MAX_FACTOR:f} and {MAX_FACTOR:,.0f}, not {factor:g}")
        boosts.append(Boost(_checked(parser.parse(entry["filter"]), attributes), round(math.log(factor) * LOG_UNIT)))
    return tuple(boost for boost in boosts if boost.weight)


def _pins(given: object, _: object) -> tuple[Pin, ...]:
    pins = []
    for entry in _entries(given, ("item_id", "position"), MAX_PINS):
        position = entry["position"]
        if isinstance(position, bool) or not isinstance(position, Integral) or not 1 <= int(position) <= DEEPEST:
            raise InputError(f"a position is a whole number from 1 to {DEEPEST:,}, not {position!r:.40}")
        pins.append(Pin(int(position), to_id(entry["item_id"])))
    for field, values in zip(Pin._fields, zip(*pins, strict=True), strict=False):
        if len(set(values)) < len(pins):
            raise InputError(f"two pins have the {field} {max(values, key=values.count)!r:.40}")
    return tuple(sorted(pins))


def _distinct(given: object, attributes: AttributeTable | None) -> str | None:
    """An empty name turns off a scenario's."""
    if given == AGE_HOURS:
        raise InputError(f"items cannot be grouped by {AGE_HOURS}")
    name = None if given == "" else CATEGORIES if given == CATEGORIES else to_name(given)
    if name and attributes:
        attributes.check_name(name)
    return name


def _diversity(given: object, _: object) -> float:
    if not 0 <= (diversity := to_number(given, "it")) <= 1:
        raise InputError(f"it must lie between 0 and 1, not {given}")
    return diversity


def _checked(node: Filter, attributes: AttributeTable | None) -> Filter:
    if attributes:
        attributes.check(node)
    return node


def _entries(given: object, fields: tuple[str, str], limit: int) -> list[Mapping[str, object]]:
    expected = f"expected a list of objects, each with {fields[0]} and {fields[1]} and nothing else"
    if not isinstance(given, list | tuple):
        raise InputError(f"{expected}, not {given!r:.60}")
    if len(given) > limit:
        raise InputError(f"at most {limit} are allowed, not {len(given):,}")
    for entry in given:
        if not isinstance(entry, Mapping) or entry.keys() != set(fields):
            raise InputError(f"{expected}, not {entry!r:.60}")
    return list(given)


_PARSERS: dict[str, Callable[[Any, AttributeTable | None], Any]] = {
    "filter": _filter,
    "category": lambda names, _: in_categories(names) if names else NO_FILTER,
    "exclude_category": lambda names, _: Not(in_categories(names)) if names else NO_FILTER,
    "boost": _boosts,
    "pin": _pins,
    "distinct": _distinct,
    "diversity": _diversity,
}
