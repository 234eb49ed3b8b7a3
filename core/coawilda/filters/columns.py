"""One attribute of all items, laid out so that a condition on it is a single pass."""

from collections.abc import Callable, Collection
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from coawilda.events import Attribute
from coawilda.filters.language import Number, Term
from coawilda.kernels.arrays import Array, Doubles, grown
from coawilda.kernels.jit import inline, kernel

type Flags = NDArray[np.bool_]

NUMBERS, STRINGS, BOOLEANS = "numbers", "strings", "booleans"
KINDS = {int: NUMBERS, float: NUMBERS, str: STRINGS, tuple: STRINGS, bool: BOOLEANS}
ORDER = {"$lt": np.less, "$lte": np.less_equal, "$gt": np.greater, "$gte": np.greater_equal}

_EXACT = 2**53  # a float holds every integer up to this
_SPARSEST = 64  # rows for each value, in an array
_SHRINKING = 4  # an array that has become so many times sparser than that goes
_HASH_BITS = 18
_FEW_GROUPS = 16  # these are quicker to flag one by one than to join
_NOTHING = BitMap()
_COLUMN_NUMBERS = count()


class Scope(NamedTuple):
    """The rows that a condition is tested on: all below `size`, or the `size` rows of `only`."""

    size: int
    only: BitMap | None = None
    rows: Array | None = None  # `only`, ascending

    @classmethod
    def of(cls, rows: BitMap) -> Scope:
        return cls(len(rows), rows, _as_array(rows))

    def flags(self, *groups: BitMap) -> Flags:
        """Which rows are in any of the groups."""
        flags = np.zeros(self.size, np.bool_)
        if self.only is not None and self.rows is not None:
            flags[self.rows.searchsorted(_as_array(BitMap.union(_NOTHING, *groups) & self.only))] = True
            return flags
        for members in groups if len(groups) <= _FEW_GROUPS else [BitMap.union(*groups)]:
            _raise_flags(flags, _as_array(members))
        return flags


class NumberColumn:
    """A float for each row, NaN where there is none: an array as far as rows mostly have one, and a dict beyond it."""

    def __init__(self) -> None:
        self._dense: Doubles = np.zeros(0)
        self._sparse: dict[int, float] = {}
        self.count = 0
        # Otherwise the hundreds of columns that the same items bring would all grow, or go, at the same item.
        self._stagger = 1 + next(_COLUMN_NUMBERS) * 0.618034 % 1  # spread evenly from 1 to 2

    def add(self, row: int, value: float) -> None:
        self.count += 1
        if row < len(self._dense):
            self._dense[row] = value
            return
        self._sparse[row] = value
        if self.count * _SPARSEST > row * self._stagger:
            self._grow(row + int(row * self._stagger) // 3 + 1)

    def remove(self, row: int) -> None:
        self.count -= 1
        if row < len(self._dense):
            self._dense[row] = np.nan
        else:
            del self._sparse[row]
        if self.count * _SPARSEST * _SHRINKING * self._stagger < len(self._dense):
            rows = np.flatnonzero(~np.isnan(self._dense))
            self._sparse.update(zip(rows.tolist(), self._dense[rows].tolist(), strict=True))
            self._dense = np.zeros(0)

    def values(self, scope: Scope) -> Doubles:
        dense, rows = self._dense, scope.rows
        if rows is None and scope.size <= len(dense):
            return dense[: scope.size]
        if rows is not None and rows[-1] < len(dense):
            return dense[rows]
        values = np.full(scope.size, np.nan)
        if rows is None:
            values[: len(dense)] = dense
            values[np.fromiter(self._sparse, np.intp)] = np.fromiter(self._sparse.values(), np.float64)
        else:
            within = rows.searchsorted(len(dense))
            values[:within] = dense[rows[:within]]
            values[within:] = [self._sparse.get(row, np.nan) for row in rows[within:].tolist()]
        return values

    def _grow(self, length: int) -> None:
        # Of just this length, and in a block if large: freed heap goes back to the system all at once, which stalls.
        dense = grown(np.zeros(0), length)
        dense[: len(self._dense)], dense[len(self._dense) :] = self._dense, np.nan
        for row in [row for row in self._sparse if row < length]:
            dense[row] = self._sparse.pop(row)
        self._dense, self._sparse = dense, dict(self._sparse.items())  # a dict never shrinks


class Column:
    """The values that one name has, of whatever kinds. Strings and booleans are kept as a bitmap of rows for each."""

    def __init__(self) -> None:
        self.rows = BitMap()
        self.counts = dict.fromkeys(KINDS.values(), 0)
        self._rounded = NumberColumn()
        self._remainders = NumberColumn()  # what rounding took from each integer that is too long for a float
        self._postings: dict[Term, int | BitMap] = {}  # a lone row needs no bitmap, and URLs or SKUs are all alone

    def add(self, row: int, value: Attribute) -> None:
        self.rows.add(row)
        self.counts[KINDS[type(value)]] += 1
        if isinstance(value, tuple | str | bool):
            for term in set(value) if isinstance(value, tuple) else (value,):
                members = self._postings.setdefault(term, row)
                if isinstance(members, BitMap):
                    members.add(row)
                elif members != row:
                    self._postings[term] = BitMap((members, row))
        else:
            self._rounded.add(row, value)
            if value != float(value):
                self._remainders.add(row, _remainder(value))

    def remove(self, row: int, value: Attribute) -> None:
        self.rows.remove(row)
        self.counts[KINDS[type(value)]] -= 1
        if isinstance(value, tuple | str | bool):
            for term in set(value) if isinstance(value, tuple) else (value,):
                members = self._postings[term]
                if isinstance(members, BitMap) and len(members) > 1:
                    members.remove(row)
                else:
                    del self._postings[term]
        else:
            self._rounded.remove(row)
            if value != float(value):
                self._remainders.remove(row)

    def any_of(self, terms: Collection[Term], numbers: Collection[Number], scope: Scope) -> Flags:
        flags = scope.flags(*self._members(terms, scope))
        if numbers and self._rounded.count:
            flags |= self._equal(numbers, scope)
        return flags

    def all_of(self, terms: Collection[Term], numbers: Collection[Number], scope: Scope) -> Flags:
        if not numbers:
            return scope.flags(BitMap.intersection(*self._members(terms, scope)))
        # Only strings come in lists, so a number can match only on its own.
        return self.any_of((), numbers if len(numbers) == 1 and not terms else (), scope)

    def compare(self, operator: str, bound: Number, scope: Scope) -> Flags:
        order: Callable[[Doubles, float], Flags] = ORDER[operator]
        rounded = self._rounded.values(scope)
        flags = order(rounded, float(bound))
        if abs(bound) >= _EXACT:
            ties = np.flatnonzero(rounded == float(bound))
            flags[ties] = order(self._remainders_at(ties, scope), _remainder(bound))
        return flags

    def _equal(self, numbers: Collection[Number], scope: Scope) -> Flags:
        rounded = self._rounded.values(scope)
        flags = is_among(rounded, numbers)
        if any(abs(number) >= _EXACT for number in numbers):
            ties = np.flatnonzero(flags)
            exact = [complex(float(number), _remainder(number)) for number in numbers]
            flags[ties] = np.isin(rounded[ties] + 1j * self._remainders_at(ties, scope), exact)
        return flags

    def _remainders_at(self, places: Array, scope: Scope) -> Doubles:
        return np.nan_to_num(self._remainders.values(scope)[places])

    def _members(self, terms: Collection[Term], scope: Scope) -> list[BitMap]:
        found = (self._postings.get(term, _NOTHING) for term in terms)
        bitmaps = [rows if isinstance(rows, BitMap) else BitMap((rows,)) for rows in found]
        return bitmaps if scope.only is None else [bitmap & scope.only for bitmap in bitmaps]


def is_among(values: Doubles, numbers: Collection[Number]) -> Flags:
    """As `numpy.isin`, which would sort all the values."""
    wanted = np.sort(np.array(list(numbers), np.float64))
    if len(wanted) == 1:
        return values == wanted[0]  # type: ignore[no-any-return]
    flags = np.empty(len(values), np.bool_)
    _find(values.view(np.uint64), values, wanted.view(np.uint64), wanted, flags)
    return flags


def _remainder(number: Number) -> int:
    return int(number) - int(float(number))


def _as_array(rows: BitMap) -> Array:
    return np.frombuffer(rows.to_array(), np.uint32)


@kernel
def _raise_flags(flags: Flags, rows: Array) -> None:
    for place in range(len(rows)):
        flags[np.uint32(rows[place])] = True


@kernel
def _find(value_bits: Array, values: Doubles, wanted_bits: Array, wanted: Doubles, flags: Flags) -> None:
    """A table of hashes spares most values the binary search."""
    may_be_wanted = np.zeros(1 << _HASH_BITS, np.bool_)
    for bits in wanted_bits:
        may_be_wanted[_hash(bits)] = True
    for place in range(len(values)):
        flags[place] = may_be_wanted[_hash(value_bits[place])]
        if flags[place]:
            first, count = 0, len(wanted)
            while count > 1:
                half = count // 2
                first, count = first + half * (wanted[first + half] <= values[place]), count - half
            flags[place] = wanted[first] == values[place]


@inline
def _hash(bits: np.uint64) -> np.uint64:
    unsigned = bits << np.uint64(1)  # 0.0 and -0.0 are equal
    return ((unsigned ^ (unsigned >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _HASH_BITS)
