import numpy as np
import pytest

from coawilda.kernels.arrays import grown, record_type
from coawilda.kernels.blocks import new_block


@pytest.mark.parametrize(("dtype", "columns"), [(np.float32, (16,)), (record_type([("a", "i8"), ("b", "u2")]), ())])
def test_growing_keeps_the_rows_and_adds_zeros(dtype, columns):
    array = np.zeros((0, *columns), dtype)
    for length in (1, 1000, 500_000, 1_100_000):
        before = len(array)
        array = grown(array, length)
        assert len(array) >= length
        assert (array[:before] == np.ones(1, dtype)).all()
        assert not array[before:].view(np.uint8).any()
        array[before:] = 1


@pytest.mark.skipif(new_block(1 << 24) is None, reason="address space is not free here")
def test_a_large_array_grows_in_place_but_a_part_of_it_does_not():
    large = grown(np.zeros(0, np.int64), 1_000_000)
    large[:] = 7
    assert np.shares_memory(large, grown(large, 5_000_000))
    assert not grown(large[:900_000], 1_000_000)[900_000:].any()
