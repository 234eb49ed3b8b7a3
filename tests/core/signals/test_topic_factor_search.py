import numpy as np

from coawilda.kernels.jit import kernel
from coawilda.signals.topic_factor import _MOST_SEARCHED, _most_popular
from coawilda.steps import Selection

most_popular = kernel(lambda popularity, selection: _most_popular(popularity, selection, len(popularity)))


def test_ties_among_rare_items_never_push_a_popular_one_out_of_the_search():
    popularity = np.random.default_rng(0).choice([0, 1, 9], 400_000, p=[0.48, 0.5, 0.02]).astype(np.float32)
    rows = np.arange(0, len(popularity), 2, dtype=np.int32)
    kept = most_popular(popularity, Selection(np.arange(len(popularity)) % 2 == 0, len(rows)))
    assert 0.8 * _MOST_SEARCHED < len(set(kept)) == len(kept) < 1.25 * _MOST_SEARCHED
    assert set(rows[popularity[rows] == 9]) <= set(kept) <= set(rows[popularity[rows] > 0])


def test_a_catalogue_that_was_loaded_in_order_of_popularity_keeps_its_most_popular():
    for popularity in (np.arange(300_000, dtype=np.float32), np.arange(300_000, 0, -1, dtype=np.float32)):
        kept = most_popular(popularity, Selection(np.ones(300_000, np.bool_), 300_000))
        assert set(np.argsort(-popularity)[: _MOST_SEARCHED // 2]) <= set(kept)
