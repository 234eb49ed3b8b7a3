import numpy as np
import pytest

from coawilda.kernels.jit import kernel
from coawilda.kernels.simd import load, maximum, minimum, spread, store, total, vector_of


@kernel
def clipped_mix(table, out):
    mixed = 2 * load(table, (1, 3), 16) - load(table, (2, 0), 16) * 0.5
    mixed += spread(1, 16)
    store(out, 2, maximum(minimum(mixed, 40), -40))
    return total(mixed)


@kernel
def weighted(values):
    return total(load(values, 0, 4) * vector_of(1, 0.5, 0, -2))


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_vectors_agree_with_numpy_and_touch_nothing_else(dtype):
    table, out = np.random.default_rng(0).integers(-50, 50, (3, 21)).astype(dtype), np.full(20, 99, dtype)
    mixed = 2.0 * table[1, 3:19] - table[2, :16] * 0.5 + 1
    assert clipped_mix(table, out) == mixed.sum()
    stored = mixed.clip(-40, 40) if dtype is np.float32 else np.rint(mixed.clip(-40, 40))
    assert out.tolist() == [99, 99, *stored, 99, 99]


def test_vectors_keep_their_order():
    assert weighted(np.array([1, 10, 100, 1000], np.float32)) == 1 + 5 - 2000
