"""The filter language, a subset of MongoDB's, parsed into a small tree of hashable nodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from coawilda.data.attributes import BUILT_IN, CATEGORIES, to_name, to_scalar
from coawilda.data.values import to_id
from coawilda.errors import InputError

MAX_DEPTH = 32
MAX_CONDITIONS = 500  # operators and nested filters
MAX_VALUES = 10_000  # in all of a filter's lists together

type Number = int | float
Term = str | bool

ORDERINGS = ("$lt", "$lte", "$gt", "$gte")


class _Node(Struct, frozen=True, cache_hash=True):
    pass


class AnyOf(_Node, frozen=True):
    """The attribute is one of these values, or is a list that holds one. Numbers are kept apart, since True == 1."""

    name: str
    terms: frozenset[Term]
    numbers: frozenset[Number] = frozenset()


class AllOf(_Node, frozen=True):
    """The attribute is or holds each of these values, of which there is at least one."""

    name: str
    terms: frozenset[Term]
    numbers: frozenset[Number]


class Comparison(_Node, frozen=True):
    name: str
    operator: str  # one of ORDERINGS
    bound: Number


class Exists(_Node, frozen=True):
    name: str


class Not(_Node, frozen=True):
    part: Filter


class And(_Node, frozen=True):
    parts: tuple[Filter, ...]


class Or(_Node, frozen=True):
    parts: tuple[Filter, ...]


class Exceeds(_Node, frozen=True):
    """The weights of the parts that pass add up to more than `level`. Boosts need it; the language has no such word."""

    parts: tuple[Filter, ...]
    weights: tuple[int, ...]
    level: int


type Condition = AnyOf | AllOf | Comparison | Exists
type Filter = Condition | Not | And | Or | Exceeds

NO_FILTER = And(())
# Named once, since a union is built anew wherever it is written.
_Group = And | Or | Exceeds
_OBJECTS, _LISTS = dict | Mapping, list | tuple


def parse_filter(given: object) -> Filter:
    """
    >>> parse_filter({"price": {"$lte": 20}})
    Comparison(name='price', operator='$lte', bound=20)
    """
    return Parser().parse(given)


def in_categories(categories: Iterable[str]) -> Filter:
    return AnyOf(CATEGORIES, frozenset(categories))


def conjunction(filters: Sequence[Filter]) -> Filter:
    if len(filters) == 1:
        return filters[0]
    parts = tuple(part for each in filters for part in (each.parts if isinstance(each, And) else (each,)))
    return parts[0] if len(parts) == 1 else And(parts)


def conditions(node: Filter) -> Iterator[Condition]:
    if isinstance(node, _Group):
        for part in node.parts:
            yield from conditions(part)
    elif isinstance(node, Not):
        yield from conditions(node.part)
    else:
        yield node


class Parser:
    """Reads filters from JSON values. All that one parser reads counts towards one set of limits."""

    def __init__(self) -> None:
        self._conditions = self._values = 0

    def parse(self, given: object, depth: int = 1) -> Filter:
        if not isinstance(given, _OBJECTS):
            raise InputError(f'expected an object such as {{"price": {{"$lte": 20}}}}, not {given!r:.40}')
        self._count(depth)
        return conjunction([self._clause(key, value, depth) for key, value in given.items()])

    def _clause(self, key: object, value: object, depth: int) -> Filter:
        if key == "$not":
            return Not(self.parse(value, depth + 1))
        if key in ("$and", "$or"):
            if not isinstance(value, list | tuple):
                raise InputError(f"{key} takes a list of filters, not {value!r:.40}")
            parts = [self.parse(part, depth + 1) for part in value]
            return conjunction(parts) if key == "$and" else Or(tuple(parts))
        if isinstance(key, str) and key.startswith("$"):
            raise InputError(f"expected an attribute's name, $and, $or or $not, not {key!r:.40}")
        return self._operators(str(key) if key in BUILT_IN else to_name(key), value, depth)

    def _operators(self, name: str, value: object, depth: int) -> Filter:
        operators = value if isinstance(value, dict) else {"$eq": value}
        if not operators:
            raise InputError(f"attribute {name!r}: expected a value or an operator, not an empty object")
        return conjunction([self._operator(name, key, operand, depth) for key, operand in operators.items()])

    def _operator(self, name: str, operator: object, operand: object, depth: int) -> Filter:
        self._count(depth)
        if operator in ("$eq", "$ne", "$in", "$nin"):
            values = [operand] if operator in ("$eq", "$ne") else self._list(name, operator, operand)
            node = AnyOf(name, *_split(name, values))
            return node if operator in ("$eq", "$in") else Not(node)
        if operator == "$all":
            values = self._list(name, operator, operand)
            return (AllOf if values else AnyOf)(name, *_split(name, values))  # as in MongoDB, none matches nothing
        if operator in ORDERINGS:
            bound = to_scalar(name, operand)
            if isinstance(bound, bool | str):
                raise InputError(f"attribute {name!r}: {operator} takes a number, not {operand!r:.40}")
            return Comparison(name, str(operator), bound)
        if operator == "$exists":
            if not isinstance(operand, bool):
                raise InputError(f"attribute {name!r}: $exists takes true or false, not {operand!r:.40}")
            return Exists(name) if operand else Not(Exists(name))
        if operator == "$not":
            return Not(self._operators(name, operand, depth + 1))
        raise InputError(
            f"attribute {name!r}: {operator!r:.40} is not one of $eq, $ne, $lt, $lte, $gt, $gte, $in, $nin, $all, "
            "$exists and $not"
        )

    def _list(self, name: str, operator: object, operand: object) -> Sequence[object]:
        if not isinstance(operand, list | tuple):
            raise InputError(f"attribute {name!r}: {operator} takes a list, not {operand!r:.40}")
        self._values += len(operand)
        if self._values > MAX_VALUES:
            raise InputError(f"at most {MAX_VALUES:,} values are allowed")
        return operand

    def _count(self, depth: int) -> None:
        self._conditions += 1
        if self._conditions > MAX_CONDITIONS:
            raise InputError(f"at most {MAX_CONDITIONS} conditions are allowed; $in tests many values in one")
        if depth > MAX_DEPTH:
            raise InputError(f"at most {MAX_DEPTH} levels of nesting are allowed")


def _split(name: str, values: Sequence[object]) -> tuple[frozenset[Term], frozenset[Number]]:
    terms: set[Term] = set()
    numbers: set[Number] = set()
    for value in values:
        if value is None:
            raise InputError(f'attribute {name!r}: null is not a value; use {{"$exists": false}}')
        if isinstance(value, _LISTS):
            raise InputError(f"attribute {name!r}: expected one value; for any or all of a list, use $in or $all")
        scalar = to_id(value) if name == CATEGORIES and type(value) is int else to_scalar(name, value)
        if isinstance(scalar, Term):
            terms.add(scalar)
        else:
            numbers.add(scalar)
    return frozenset(terms), frozenset(numbers)
