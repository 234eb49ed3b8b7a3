"""A set of rows as bits. Marking one takes no branch, which makes it far cheaper than keeping a list of them."""

import numpy as np

from coawilda.kernels.arrays import Array, Rows
from coawilda.kernels.jit import inline
from coawilda.kernels.simd import trailing_zeros


def new_marks(rows: int) -> Array:
    return np.zeros(rows // 64 + 1, np.int64)


@inline
def mark(marks: Array, row: np.uint32) -> None:
    marks[np.uint32(row >> 6)] |= 1 << (63 - np.int64(row & 63))


@inline
def take_marked(marks: Array, rows: Rows) -> int:
    """Empty the set into `rows`, and return how many there are. They come highest first, so ties go to newer items."""
    count = 0
    for index in range(len(marks) - 1, -1, -1):
        word = marks[index]
        while word:
            rows[np.uint32(count)] = 64 * index + 63 - trailing_zeros(word)
            count += 1
            word = marks[index] = word & (word - 1)
    return count
