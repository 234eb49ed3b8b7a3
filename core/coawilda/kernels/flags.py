"""Finds the rows whose flags are set, quickly enough to do so for each list in a catalogue of millions."""

import numpy as np

from coawilda.kernels.arrays import Array, Rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.simd import FLAGS, flag_bits, trailing_zeros


@kernel
def flagged_rows(flags: Array, most: int, step: int) -> Rows:
    """The first `most` of them. With a `step` above 1 it takes a sample: one run of neighbours in so many."""
    rows, count = np.empty(most + FLAGS, np.int32), 0
    for start in range(0, len(flags), FLAGS * step):
        if start + FLAGS > len(flags):
            for row in range(start, len(flags)):
                rows[count] = row
                count += flags[row] != 0
            break
        count = append_flagged(rows, count, start, flag_bits(flags, start))
        if count >= most:
            break
    return rows[: min(count, most)]


@inline
def append_flagged(rows: Rows, count: int, start: int, bits: np.uint64) -> int:
    """List after the first `count` those of the rows from `start` whose bits are set, and return the new count."""
    while bits:
        rows[np.uint64(count)] = start + trailing_zeros(bits)
        bits, count = bits & (bits - np.uint64(1)), count + 1
    return count
