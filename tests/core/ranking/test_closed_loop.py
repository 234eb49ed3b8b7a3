"""Sites whose visitors can click only what they are shown."""

import random
from collections import Counter

import numpy as np
import pytest

from coawilda import Interaction, Item, Recommender
from tests.support.events import START

ITEMS, USERS, SLOTS = 300, 400, 4


def chance_of(user, item):
    """One item in ten is good, and each user cares for one subject of three."""
    return (0.6 if item % 10 == 0 else 0.03) * (1 if item % 3 == user % 3 else 0.1)


def run(visits=3000, report="before", **options):
    """Returns the recommender, its clicks per visit in the second half, and how often each item was shown."""
    chance, recommender, clicks, shown_counts = random.Random(0), Recommender(), 0, Counter()
    recommender.apply(Item(str(n), categories=(f"c{n % 3}",), timestamp=START - 86400) for n in range(ITEMS))
    delayed = []
    for visit in range(visits):
        user, time, list_id = chance.randrange(USERS), START + 60 * visit, f"list {visit}"
        shown = recommender.recommend(user, SLOTS, **options).item_ids
        clicked = [item for item in shown if chance.random() < chance_of(user, int(item))]
        impression = [Interaction(str(user), "", time, "impression", None, list_id, tuple(shown))]
        answers = [Interaction(str(user), item, time + 5, "click", None, list_id) for item in clicked]
        delayed.append(answers)
        orders = {
            "before": impression + answers,
            "after": answers + impression,
            "long before": impression + (delayed[-4] if len(delayed) > 3 else []),
            "never": [Interaction(str(user), item, time + 5, "click") for item in clicked],
        }
        recommender.apply(orders[report])
        clicks += len(clicked) * (visit >= visits // 2)
        shown_counts.update(shown)
    return recommender, clicks / (visits // 2), shown_counts


AT_RANDOM = SLOTS * np.mean([chance_of(0, item) for item in range(ITEMS)])


@pytest.fixture(scope="module")
def site():
    return run()


@pytest.mark.parametrize("report", ["before", "after", "long before"])
def test_impressions_teach_whenever_their_clicks_come(report):
    recommender, clicks, shown = run(report=report)
    assert clicks > 4 * AT_RANDOM
    assert len(shown) == ITEMS
    assert all(int(item) % 10 == 0 for item in recommender.recommend("newcomer", 10, explore=0).item_ids)


def test_a_bad_item_soon_stops_costing_slots(site):
    _, _, shown = site
    good, bad = ([count for item, count in shown.items() if (int(item) % 10 == 0) == kind] for kind in (True, False))
    assert np.mean(good) > 3 * np.mean(bad)


def test_a_closed_loop_is_noticed_without_impressions():
    recommender, _, shown = run(report="never")
    assert recommender.exposure_stats().loop_closure > 0.8
    assert len(shown) > 1.5 * len(run(report="never", explore=0)[2])


def test_choices_that_owe_nothing_to_the_lists_leave_the_loop_open():
    chance, recommender = random.Random(0), Recommender()
    items = (int(ITEMS * chance.random() ** 2) for _ in range(5000))
    recommender.apply(Interaction(f"u{chance.randrange(500)}", str(item), START + n) for n, item in enumerate(items))
    assert recommender.exposure_stats().loop_closure == 0


def test_exploration_is_the_same_for_the_same_log_and_keeps_to_filters_and_pages(site):
    recommender = site[0]
    assert recommender.recommend(1) == run()[0].recommend(1)
    assert recommender.recommend("a").item_ids != recommender.recommend("b").item_ids
    assert recommender.recommend("a", explore=0).item_ids == recommender.recommend("b", explore=0).item_ids
    pages = [recommender.recommend("a", 30, category="c1")]
    while pages[-1].cursor:
        pages.append(recommender.recommend("a", 30, category="c1", cursor=pages[-1].cursor))
    assert sorted(int(item) for page in pages for item in page.item_ids) == list(range(1, ITEMS, 3))


def test_weights_and_reasons_speak_of_what_impressions_taught(site):
    recommender = site[0]
    assert recommender.weights()["exposure"] > 0.2
    reasons = recommender.recommend("newcomer", 5, explain=True, explore=0).reasons
    assert {reason.main for reason in reasons} <= {"often clicked", "popular now"}
    assert all(reason.signals["exposure"] > 0 for reason in reasons)
