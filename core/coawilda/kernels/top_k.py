"""The one order of scored items, for serving and evaluation alike: by score, then by a fixed shuffle of rows."""

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import wide

_CUT_STEP = 1 << 19  # in a float's bits: a sixteenth of a doubling
_LAST_STEP = 4095  # no float exceeds it


@kernel
def roughly_best(scores: Floats, rows: Rows, count: int) -> Rows:
    """Nearly `count` rows of the highest scores above 0, in no order. Far cheaper than `best`."""
    bits = scores.view(np.int32)  # positive floats order as their bits do
    cut, above = _cut(bits, count)
    chosen, found = np.empty(min(count, len(rows)) + 1, np.int32), 0
    for place in range(len(rows)):
        chosen[np.uint32(found)] = rows[place]
        found += bits[place] > cut
    for place in range(len(rows) if cut > _CUT_STEP and above < count - count // 16 else 0):  # many are tied at the cut
        if found == count:
            break
        chosen[np.uint32(found)] = rows[place]
        found += cut - _CUT_STEP < bits[place] <= cut
    return chosen[:found]


@inline
def _cut(bits: Rows, count: int) -> tuple[np.int32, int]:
    """A value that nearly `count` exceed, and no more; and how many do. Bisection, because counting vectorises."""
    low, high, above = -1, _LAST_STEP, 0
    while high - low > 1 and above < count - count // 16:
        middle = (low + high) // 2 if low >= 0 else 0
        exceeding, cut = np.int32(0), np.int32((middle + 1) * _CUT_STEP - 1)
        for place in range(len(bits)):
            exceeding = np.int32(exceeding + np.int32(bits[place] > cut))
        if exceeding > count:
            low = middle
        else:
            high, above = middle, wide(exceeding)
    return np.int32((high + 1) * _CUT_STEP - 1), above


@inline
def _key(score: np.float32, row: np.int32) -> np.int64:
    """An integer that orders as the item should. Ties go by a shuffle: row order would favour old or new items."""
    bits = np.int64(np.float32(score).view(np.int32))
    ordered = -(bits & 0x7FFFFFFF) if bits < 0 else bits
    return (ordered << 32) | ((np.int64(row) * 0x9E3779B1) & 0xFFFFFFFF)


@kernel
def place_of_row(rows: Rows, row: int) -> int:
    """Where a row stands among distinct rows, or -1."""
    found = np.int32(-1)
    for place in range(len(rows)):  # with no way out of the loop, it vectorises
        found = max(found, np.int32(place) if rows[place] == np.int32(row) else np.int32(-1))
    return found  # type: ignore[return-value]


@kernel
def rank_of(scores: Floats, rows: Rows, place: int) -> int:
    """Where `best` would put this place, from 1."""
    key, rank = _key(scores[place], rows[place]), 1
    for other in range(len(rows)):
        rank += int(_key(scores[other], rows[other]) > key)
    return rank


@kernel
def best(scores: Floats, rows: Rows, count: int) -> Rows:
    """The places of the `count` best, best first. `count` must be at least 1."""
    count = min(count, len(rows))
    places, keys = np.empty(count, np.int32), np.empty(count, np.int64)  # a heap with the worst of them at its root
    for slot in range(count):
        keys[slot] = np.iinfo(np.int64).min
    for place in range(len(rows)):
        key = _key(scores[place], rows[place])
        if key > keys[0]:
            _sink(keys, places, count, key, place)
    for last in range(count - 1, 0, -1):
        key, moved = keys[last], places[last]
        places[last] = places[0]
        _sink(keys, places, last, key, np.int64(moved))
    return places


@inline
def _sink(keys: Array, places: Rows, count: int, key: np.int64, place: int | np.int64) -> None:
    """Replace the heap's root."""
    slot = 0
    while 2 * slot + 1 < count:
        child = 2 * slot + 1
        if child + 1 < count and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= key:
            break
        keys[slot], places[slot] = keys[child], places[child]
        slot = child
    keys[slot], places[slot] = key, place
