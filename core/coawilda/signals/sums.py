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
    """A line is 1 wide, or a multiple of 4."""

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
    for start in range(0, values.shape[1] - 3, 4):
        for place in range(sums.length[0]):
            store(values, (np.uint32(rows[place]), start), spread(0, 4))
    for place in range(sums.length[0] if values.shape[1] == 1 else 0):
        values[np.uint32(rows[place]), 0] = 0


@kernel
def close(sums: SumsArrays) -> None:
    """List the rows that were reached."""
    sums.length[0] = take_marked(sums.marks, sums.rows)


@kernel
def best_reached(merits: Floats, rows: Rows, selection: Selection, count: int) -> Rows:
    """About the best `count` of those rows that are selected and have any merit. It reorders `merits`."""
    mask, kept, length = selection.mask, np.empty(len(rows), np.int32), 0
    for place in range(len(rows) if len(mask) else 0):
        merits[place] *= mask[np.uint32(rows[place])]
    for place in range(len(rows)):
        merit = merits[place]
        kept[np.uint32(length)], merits[np.uint32(length)] = rows[place], merit
        length += merit > 0
    return roughly_best(merits[:length], kept[:length], count)
