"""Scratch space in which a signal adds up, for one query, what a history says about every item that it reaches."""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows, Table, grown
from coawilda.kernels.jit import kernel
from coawilda.kernels.marks import mark, take_marked
from coawilda.kernels.simd import spread, store
from coawilda.kernels.top_k import roughly_best
from coawilda.steps import Selection


class SumsArrays(NamedTuple):
    values: Table  # a line for each item, all zeros unless it was reached
    marks: Array
    rows: Rows  # those reached
    length: Array  # how many


class Sums:
    """A line is 1 or 4 wide."""

    def __init__(self, width: int) -> None:
        values = np.zeros((0, width), np.float32)
        self.arrays = SumsArrays(values, np.zeros(0, np.int64), NO_ROWS, np.zeros(1, np.int64))

    def reserve(self, items: int) -> None:
        values, marks, rows, count = self.arrays
        self.arrays = SumsArrays(grown(values, items), grown(marks, items // 64 + 1), grown(rows, items), count)


reach = mark


@kernel
def clear(sums: SumsArrays) -> None:
    values, rows = sums.values, sums.rows
    for place in range(sums.length[0] if values.shape[1] == 4 else 0):
        store(values, (np.uint32(rows[place]), 0), spread(0, 4))
    for place in range(sums.length[0] if values.shape[1] == 1 else 0):
        values[np.uint32(rows[place]), 0] = 0


@kernel
def close(sums: SumsArrays) -> None:
    """List the rows that were reached."""
    sums.length[0] = take_marked(sums.marks, sums.rows)


@kernel
def best_reached(merits: Floats, rows: Rows, selection: Selection, count: int) -> Rows:
    """About the best `count` of those rows that are selected and have any merit. It changes `merits`."""
    mask = selection.mask
    for place in range(len(rows) if len(mask) else 0):
        merits[place] *= mask[np.uint32(rows[place])]
    return roughly_best(merits, rows, count)
