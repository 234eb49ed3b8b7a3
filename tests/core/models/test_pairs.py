"""The item-to-item models against dense matrices."""

import random
from collections import defaultdict

import numpy as np
import pytest

from coawilda import Interaction
from tests.core.models.streams import ITEMS, item_row, model_of, planted, scores_of, trained


def dense_scores(events, user_id, decay, both_ways, cosine):
    pairs, counts, histories = np.zeros((ITEMS, ITEMS)), np.zeros(ITEMS), defaultdict(list)
    for event in events:
        item, history = int(event.item_id[1:]), histories[event.user_id]
        pairs[history, item] += decay ** np.arange(len(history))
        counts[item] += 1
        history.insert(0, item)
    pairs = pairs + pairs.T if both_ways else pairs
    likeness = pairs / (np.sqrt(np.outer(counts, counts)) if cosine else counts[:, None])
    return decay ** np.arange(len(histories[user_id])) @ likeness[histories[user_id]]


@pytest.mark.parametrize(
    ("name", "params", "decay", "both_ways", "cosine"),
    [
        ("transition", {}, 0, True, False),
        ("transition", {"both_ways": False}, 0, False, False),
        ("neighbours", {}, 0.8, True, False),
        ("neighbours", {"decay": 0.9, "both_ways": False}, 0.9, False, False),
        ("knn", {}, 1, True, True),
    ],
)
def test_scores_match_the_dense_formula(name, params, decay, both_ways, cosine):
    events = planted()
    recommender = trained(name, events, **params)
    for user in ("u0", "u1"):
        expected = dense_scores(events[ITEMS:], user, decay, both_ways, cosine)
        scores = scores_of(recommender, user, include_seen=True)
        np.testing.assert_allclose([scores[f"i{item}"] for item in range(ITEMS)], expected, rtol=1e-4, atol=2e-6)


def test_a_full_list_keeps_its_strongest_partners():
    followers = ["often", "sometimes"] * 3 + [f"once{n}" for n in range(100)] + ["often"]
    events = [Interaction(f"u{n}", item) for n, follower in enumerate(followers) for item in ("hub", follower)]
    recommender = trained("transition", events, neighbours=4)
    partners = model_of(recommender).partners[item_row(recommender, "hub")]
    assert 4 <= len(partners) < 8
    assert (np.diff(partners["item_row"]) > 0).all()
    assert sorted(partners["weight"])[-3:] == [1, 3, 4]
    assert recommender.recommend(n=2, recent_items=["hub"]).item_ids == ["often", "sometimes"]


def test_a_purchase_counts_for_more_than_two_views():
    events = [Interaction(user, "first") for user in "abc"]
    events += [Interaction("a", "viewed"), Interaction("b", "viewed"), Interaction("c", "bought", type="purchase")]
    assert trained("transition", events).recommend(recent_items=["first"]).item_ids == ["bought", "viewed"]


def test_a_short_list_from_a_large_catalogue_is_exact():
    chance = random.Random(0)
    events = [Interaction(f"u{n % 300}", f"i{int(4000 * chance.random() ** 3)}") for n in range(12_000)]
    recommender = trained("neighbours", events)
    assert recommender.stats().items > 2000
    for user in ("u0", "u1", "u2"):
        assert recommender.recommend(user, 10).item_ids == recommender.recommend(user, 1000).item_ids[:10]
