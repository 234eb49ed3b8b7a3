import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.kernels.jit import kernel
from coawilda.kernels.marks import mark, new_marks, take_marked


@kernel
def round_trip(marks, rows, taken):
    for row in rows:
        mark(marks, row)
    return take_marked(marks, taken)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 255) | st.sampled_from([0, 63, 64, 255])))
def test_marked_rows_come_back_once_each_highest_first(rows):
    marks, taken = new_marks(256), np.zeros(256, np.int32)
    assert taken[: round_trip(marks, np.array(rows, np.uint32), taken)].tolist() == sorted(set(rows), reverse=True)
    assert not marks.any()
