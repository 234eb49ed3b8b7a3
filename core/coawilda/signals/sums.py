"""Scratch space in which a signal adds up, for one query, what a history says about every item that it reaches."""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Record, Rows, Table, grown_scratch
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.simd import spread, store
from coawilda.kernels.top_k import roughly_best
from coawilda.steps import Selection

_SPARE = 64  # lines after the last item's


class SumsArrays(NamedTuple):
    values: Table  # a line for each item, all zeros unless it was reached
    is_reached: Array
    rows: Rows  # those reached
    length: Array  # how many


class Sums:
    """A line is four numbers wide."""

    def __init__(self) -> None:
        values = np.zeros((0, 4), np.float32)
        self.arrays = SumsArrays(values, np.zeros(0, np.uint8), NO_ROWS, np.zeros(1, np.int64))

    def reserve(self, items: int) -> None:
        *tables, length = self.arrays
        self.arrays.is_reached[-_SPARE:] = 0
        self.arrays = SumsArrays(*(grown_scratch(table, items + _SPARE) for table in tables), length)  # type: ignore[call-arg]
        self.arrays.is_reached[-_SPARE:] = 1  # so that they are never listed


@inline
def reach(is_reached: Array, rows: Rows, count: int, row: np.uint32) -> int:
    """List a row after the first `count`, unless it is among them, and return their new number. It takes no branch."""
    rows[np.uint32(count)] = row
    is_known, is_reached[row] = is_reached[row], 1
    return count + 1 - int(is_known)


@inline
def line_of(slot: Record, place: int, lines: int) -> np.uint32:
    """Where to add a partner's slot. Free slots add zeros, to spare lines in turn so that none waits for another."""
    return np.uint32(slot.item_row if slot.weight > 0 else lines - 1 - (place & (_SPARE - 1)))


@kernel
def clear(sums: SumsArrays) -> None:
    values, is_reached, rows = sums.values, sums.is_reached, sums.rows
    for place in range(sums.length[0]):
        store(values, (np.uint32(rows[place]), 0), spread(0, 4))
        is_reached[np.uint32(rows[place])] = 0


@kernel
def best_reached(merits: Floats, rows: Rows, selection: Selection, count: int) -> Rows:
    """About the best `count` of those rows that are selected and have any merit. It changes `merits`."""
    mask = selection.mask
    for place in range(len(rows) if len(mask) else 0):
        merits[place] *= mask[np.uint32(rows[place])]
    return roughly_best(merits, rows, count)
