import numpy as np

from coawilda.kernels.jit import kernel
from coawilda.signals.topic_factor import _MOST_SEARCHED, _most_popular

most_popular = kernel(lambda popularity, rows: _most_popular(popularity, rows))


def test_ties_among_rare_items_never_push_a_popular_one_out_of_the_search():
    popularity = np.random.default_rng(0).choice([0, 1, 9], 400_000, p=[0.48, 0.5, 0.02]).astype(np.float32)
    rows = np.arange(0, len(popularity), 2, dtype=np.int32)
    kept = most_popular(popularity, rows)
    assert len(set(kept)) == len(kept) == _MOST_SEARCHED
    assert set(rows[popularity[rows] == 9]) <= set(kept) <= set(rows[popularity[rows] > 0])
