"""A set of rows as bits. Marking one takes no branch, which makes it far cheaper than keeping a list of them."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from coawilda.arrays import Array, Rows
from coawilda.jit import inline, kernel


def new_marks(rows: int) -> Array:
    return np.zeros(rows // 64 + 1, np.int64)


@inline
def mark(marks: Array, row: np.uint32) -> None:
    marks[np.uint32(row >> 6)] |= 1 << np.int64(row & 63)


@kernel
def take_marked(marks: Array, most: int) -> Rows:
    """Empties the set, which holds at most `most` rows. They come highest first, so ties can go to newer items."""
    rows, first = np.empty(most, np.int32), most
    for index in range(len(marks)):
        word = marks[index]
        while word:
            first -= 1
            rows[np.uint32(first)] = 64 * index + trailing_zeros(word)
            word = marks[index] = word & (word - 1)
    return rows[first:]
