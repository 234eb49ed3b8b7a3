"""Tables of factors and weights, whose rows are padded with zeros to a whole number of vectors."""

import numpy as np

from coawilda.kernels.arrays import Table
from coawilda.kernels.jit import inline
from coawilda.kernels.simd import load, maximum, minimum, spread, store, total

# No element passes this, so no product overflows, and no NaN can arise, however wild the learning rate.
LIMIT = 100.0

_LANES = 8


def table(dimension: int, rows: int = 0) -> Table:
    return np.zeros((rows, -(-dimension // _LANES) * _LANES), np.float32)


@inline
def row_dot(left: Table, left_row: int, right: Table, right_row: int) -> np.float32:
    """left[left_row] · right[right_row]"""
    sums = spread(0, _LANES)
    for block in range(left.shape[1] // _LANES):
        sums += load(left, (left_row, block * _LANES), _LANES) * load(right, (right_row, block * _LANES), _LANES)
    return np.float32(total(sums))


@inline
def row_mix(
    target: Table, target_row: int, keep: np.float32, source: Table, source_row: int, scale: np.float32
) -> None:
    """target[target_row] ← keep × target[target_row] + scale × source[source_row], clipped to ±LIMIT"""
    for block in range(target.shape[1] // _LANES):
        start = block * _LANES
        mixed = keep * load(target, (target_row, start), _LANES) + scale * load(source, (source_row, start), _LANES)
        store(target, (target_row, start), maximum(minimum(mixed, LIMIT), -LIMIT))
