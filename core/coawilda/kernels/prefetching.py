"""Hides the wait for memory in a loop that reads rows from all over a large table."""

import numpy as np

from coawilda.kernels.arrays import Array, Rows
from coawilda.kernels.jit import inline
from coawilda.kernels.simd import prefetch_byte

_AHEAD = 12


@inline
def prefetch_ahead(table: Array, rows: Rows, place: int) -> None:
    """Ask for both ends of a row that comes a little after `place`."""
    start = table.strides[0] * np.int64(rows[np.uint64(min(place + _AHEAD, len(rows) - 1))])
    prefetch_byte(table, start)
    prefetch_byte(table, start + table.strides[0] - 1)
