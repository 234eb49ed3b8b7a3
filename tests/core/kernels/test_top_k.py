import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.kernels.top_k import best, rank_of

SCORES = st.lists(st.floats(width=32, allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0]), max_size=300)


@settings(deadline=None, derandomize=True)
@given(SCORES, st.integers(1, 120))
def test_lists_and_ranks_agree_with_a_sort(values, count):
    scores, rows = np.array(values, np.float32), np.arange(len(values), dtype=np.int32)
    places = best(scores, rows, count)
    assert scores[places].tolist() == sorted(values, reverse=True)[:count]
    assert [rank_of(scores, rows, place) for place in places.tolist()] == list(range(1, len(places) + 1))


def test_ties_favour_neither_old_rows_nor_new_ones_nor_the_order_given():
    rows, scores = np.arange(1000, dtype=np.int32), np.zeros(1000, np.float32)
    top = rows[best(scores, rows, 100)]
    assert 400 < top.mean() < 600
    backwards = rows[::-1].copy()
    assert backwards[best(scores, backwards, 100)].tolist() == top.tolist()
