import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.kernels.flags import flagged_rows


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 400), st.sampled_from([0, 0.02, 0.5, 1]), st.integers(0, 450), st.integers(1, 4))
def test_flagged_rows_agree_with_numpy(length, share, most, step):
    flags = np.random.default_rng(length).random(length) < share
    rows = np.flatnonzero(flags)
    assert flagged_rows(flags, most, step).tolist() == rows[rows // 64 % step == 0][:most].tolist()
