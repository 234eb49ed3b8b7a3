"""The factor models against their equations, worked in plain NumPy."""

import numpy as np
import pytest

from coawilda import Interaction, Item, Recommender
from coawilda.events import UserMerge
from coawilda.models.factor import Factor
from coawilda.models.parts.factors import products
from coawilda.models.parts.tables import table
from tests.core.models.streams import group_of, item_row, model_of, planted, scores_of, trained, user_row
from tests.support.events import START


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-6, rtol=1e-4)


def before_a_new_pair(name, **params):
    """A trained recommender and its model, and a user and an item that have not met."""
    recommender = trained(name, planted()[:700], **params)
    item = recommender.recommend("u0", 10).item_ids[-1]
    return recommender, model_of(recommender), item, user_row(recommender, "u0"), item_row(recommender, item)


@pytest.mark.parametrize("dimension", [1, 8, 10, 16, 50])
def test_products_match_numpy(dimension):
    chance = np.random.default_rng(0)
    users, items = table(dimension, 3), table(dimension, 20)
    users[:, :dimension], items[:, :dimension] = chance.normal(size=(3, dimension)), chance.normal(size=(20, dimension))
    candidates = np.array([19, 0, 7, 7], np.int32)
    assert_close(products(users, 2, items, candidates), items[candidates] @ users[2])


def test_coawilda_follows_algorithm_1():
    recommender, model, item, u, i = before_a_new_pair("coawilda")
    p, theta, offset = model.users[u].copy(), model.topics[i].copy(), model.offsets[i].copy()
    assert theta.sum() == pytest.approx(1)
    recommender.add_interaction("u0", item)

    error = 1 - p @ (theta + offset)
    p += 0.04 * (error * (theta + offset) - 0.01 * p)
    offset += 0.04 * (error * p - 0.1 * offset)
    assert_close(model.users[u], p)
    assert_close(model.items[i], theta + offset)


@pytest.mark.parametrize("name", ["coawilda", "colda", "awilda", "isgd"])
def test_the_coawilda_papers_factors_rank_by_closeness_to_one(name):
    recommender, model, _, u, _ = before_a_new_pair(name)
    model.users[u] *= 3  # so that some products pass 1
    for item, score in scores_of(recommender, "u0").items():
        assert_close(score, -abs(1 - model.users[u] @ model.items[item_row(recommender, item)]))


@pytest.mark.parametrize("name", ["coawilda", "awilda"])
def test_a_new_item_is_placed_by_its_text(name):
    events = planted()
    recommender = trained(name, [*events, Item("i100", text=events[0].text), Item("i101", text=events[1].text)])
    for user in ("u0", "u1"):
        assert group_of(recommender.recommend(user, 1, candidates=["i100", "i101"]).item_ids[0]) == group_of(user)


def test_only_colda_ignores_drift():
    assert [Recommender(name).topics.config.adaptive for name in ("coawilda", "colda")] == [True, False]


def test_awilda_learns_nothing_about_items():
    recommender, model, item, u, _ = before_a_new_pair("awilda")
    items, p = model.items.copy(), model.users[u].copy()
    recommender.add_interaction("u0", item)
    assert (model.items == items).all()
    assert (model.users[u] != p).any()


@pytest.mark.parametrize(
    ("name", "params"), [("isgd", {}), ("factor", {"negatives": 0, "rate": 0.01, "penalty": 0.02})]
)
@pytest.mark.parametrize(("kind", "weight"), [("view", 1), ("purchase", 3)])
def test_a_step_descends_the_weighted_squared_error(name, params, kind, weight):
    recommender, model, item, u, i = before_a_new_pair(name, **params)
    p, q = model.users[u].copy(), model.items[i].copy()
    recommender.add_interaction("u0", item, type=kind)
    error = weight * (1 - p @ q)
    assert_close(model.users[u], p + 0.01 * (error * q - 0.02 * p))
    assert_close(model.items[i], q + 0.01 * (error * p - 0.02 * q))


def test_the_highest_rate_does_not_diverge():
    assert np.abs(model_of(trained("factor", planted(), rate=1, penalty=0)).items).max() < 3


class InterpretedFactor(Factor):
    pass


def test_the_compiled_loop_tests_and_learns_as_the_interpreted_one_does():
    chance = np.random.default_rng(0)
    events = [
        Interaction(f"u{chance.integers(1 + n // 10)}", f"i{chance.zipf(1.3) % 700}", START + 60 * n, kind)
        for n, kind in enumerate(chance.choice(["view", "purchase", "dislike"], 3000, p=[0.8, 0.1, 0.1]).tolist())
    ]
    both = [Recommender(name) for name in ("factor", f"{__name__}:InterpretedFactor")]
    ranks = [each.test_then_apply(events, np.arange(len(events)), 20) for each in both]
    assert np.count_nonzero(ranks[0]) > 300
    np.testing.assert_array_equal(*ranks)
    np.testing.assert_array_equal(*(model_of(each).items for each in both))


def test_replays_learn_more_from_a_short_stream():
    def right_answers(replays):
        recommender = trained("factor", planted()[:400], replays=replays, rate=0.05, negatives=2)
        users = [f"u{user}" for user in range(80)]
        return sum(group_of(recommender.recommend(user, 1).item_ids[0]) == group_of(user) for user in users)

    assert right_answers(30) > right_answers(0) + 10


@pytest.mark.parametrize(("name", "own_share"), [("asymmetric", 0), ("svdpp", 0.5)])
def test_a_profile_is_the_decayed_history_and_the_users_own_factor(name, own_share):
    recommender, model, item, u, i = before_a_new_pair(name, decay=0.7)
    history = [item_row(recommender, seen) for seen in reversed(recommender.seen("u0"))]
    weights = 0.7 ** np.arange(len(history))
    profile = (1 - own_share) * weights @ model.history_items[history] / np.sqrt(weights.sum())
    if own_share:
        profile += own_share * model.users[u]
    assert_close(scores_of(recommender, "u0")[item], profile @ model.items[i])


@pytest.mark.parametrize("name", ["coawilda", "factor", "svdpp", "batch", "als"])
def test_merging_into_a_user_who_has_liked_nothing_keeps_the_list(name):
    recommender = trained(name, planted())
    before = scores_of(recommender, "u0")
    recommender.apply([Interaction("signed-in", "i0", START, "impression"), UserMerge("signed-in", "u0")])
    assert scores_of(recommender, "signed-in") == before
