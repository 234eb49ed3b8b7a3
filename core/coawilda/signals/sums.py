"""Scratch space in which a signal adds up, for one query, what a history says about every item that it reaches."""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows, Table, grown
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.marks import mark, take_marked
from coawilda.kernels.top_k import roughly_best
from coawilda.signals.base import is_selected
from coawilda.steps import Selection


class SumsArrays(NamedTuple):
    values: Table  # a line for each item, all zeros unless it was reached
    marks: Array
    rows: Rows  # those reached
    count: Array  # how many


class Sums:
    def __init__(self, width: int) -> None:
        values = np.zeros((0, width), np.float32)
        self.arrays = SumsArrays(values, np.zeros(0, np.int64), NO_ROWS, np.zeros(1, np.int64))

    def reserve(self, items: int) -> None:
        values, marks, rows, count = self.arrays
        self.arrays = SumsArrays(grown(values, items), grown(marks, items // 64 + 1), grown(rows, items), count)


reach = mark


@inline
def clear(sums: SumsArrays) -> None:
    for place in range(sums.count[0]):
        for column in range(sums.values.shape[1]):
            sums.values[np.uint32(sums.rows[place]), column] = 0


@inline
def close(sums: SumsArrays) -> None:
    """List the rows that were reached."""
    sums.count[0] = take_marked(sums.marks, sums.rows)


@kernel
def best_reached(merits: Floats, rows: Rows, selection: Selection, count: int) -> Rows:
    """About the best `count` of those rows that are selected and have any merit. It reorders `merits`."""
    kept, length = np.empty(len(rows), np.int32), 0
    for place in range(len(rows)):
        kept[length], merits[length] = rows[place], merits[place]
        length += (merits[place] > 0) & is_selected(selection, np.uint32(rows[place]))
    return roughly_best(merits[:length], kept[:length], count)
