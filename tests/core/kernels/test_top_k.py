import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.kernels.top_k import best, rank_of, roughly_best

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


@settings(deadline=None, derandomize=True)
@given(st.lists(st.floats(2**-100, 2**100, width=32) | st.sampled_from([0.0, 1.0]), max_size=300), st.integers(0, 120))
def test_the_rough_best_are_enough_and_no_row_left_out_is_much_better(values, count):
    scores = np.array(values, np.float32)
    chosen = roughly_best(scores, np.arange(len(values), dtype=np.int32), count)
    assert min(count - count // 16, np.count_nonzero(scores)) <= len(set(chosen)) == len(chosen) <= count
    assert scores[chosen].all()
    assert np.delete(scores, chosen).max(initial=0) <= 1.07 * scores[chosen].min(initial=np.inf)
