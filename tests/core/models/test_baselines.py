"""Popularity and the random order."""

from collections import Counter

import numpy as np
import pytest

from coawilda import Config, Interaction
from tests.core.models.streams import ITEMS, planted, scores_of, trained
from tests.support.events import START


@pytest.mark.parametrize(
    ("params", "counted"),
    [({}, None), ({"window_hours": 50}, 100), ({"window_hours": 50, "max_events": 30}, 30)],
)
def test_popularity_counts_the_events_in_its_window(params, counted):
    events = planted()  # half an hour apart
    counts = Counter(event.item_id for event in events[-counted if counted else ITEMS :])
    scores = scores_of(trained("popularity", events, **params))
    assert scores == pytest.approx({f"i{item}": counts[f"i{item}"] for item in range(ITEMS)}, abs=0.01)


def test_popularity_of_all_time_breaks_ties_in_the_window():
    old = [Interaction(f"u{n}", item, START) for item, count in (("less", 1), ("more", 2)) for n in range(count)]
    new = [Interaction(f"u{n}", "new", START + 86400) for n in range(9)]
    assert trained("popularity", old + new, window_hours=1).recommend().item_ids == ["new", "more", "less"]


def test_a_backfill_counts_in_the_window_only_if_it_is_recent():
    present = [Interaction(f"u{n}", "present", START) for n in range(30)]
    backfill = [
        Interaction(f"u{n}", item, START - age) for item, age in (("old", 1e6), ("recent", 7200)) for n in range(5)
    ]
    scores = scores_of(trained("popularity", present + backfill, window_hours=3))
    assert scores == pytest.approx({"present": 30, "recent": 5, "old": 0}, abs=0.01)


def test_popularity_weighs_feedback_and_counts_a_user_once():
    events = [Interaction("a", "viewed")] * 5 + [Interaction("b", "bought", type="purchase")]
    assert scores_of(trained("popularity", events)) == {"bought": 3, "viewed": 1}


def test_personal_popularity_puts_a_users_habits_first():
    events = [Interaction(f"u{n}", "hit") for n in range(50)] + [Interaction("u0", "niche")]
    events += [Interaction("ada", item) for item in ("milk", "tea", "milk")]
    personal, plain = (trained("popularity", events, personal=personal) for personal in (True, False))
    assert personal.recommend("ada", include_seen=True).item_ids == ["milk", "tea", "hit", "niche"]
    assert plain.recommend("ada", include_seen=True).item_ids[0] == "hit"


def test_the_random_order_is_fresh_for_each_user_step_and_seed():
    def order(recommender, user):
        return tuple(recommender.recommend(user, ITEMS, include_seen=True).item_ids)

    recommender = trained("random", planted())
    orders = [
        order(recommender, "u0"),
        order(recommender, "u1"),
        order(trained("random", planted(), Config(seed=1)), "u0"),
    ]
    recommender.add_interaction("u2", "i0")
    assert len({*orders, order(recommender, "u0")}) == 4


def test_the_random_order_favours_no_item():
    recommender, places = trained("random", planted()), []
    for _ in range(400):
        recommender.add_interaction("u0", "i0")
        places.append(recommender.rank("stranger", "i5"))
    assert np.mean(places) == pytest.approx((ITEMS + 1) / 2, abs=3)
