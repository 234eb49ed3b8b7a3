import random
import time

import pytest

from coawilda.events import Interaction
from coawilda.recommender import Recommender
from coawilda_app.monitoring import clicks
from coawilda_app.monitoring.clicks import ClickThrough, ListClicks
from coawilda_app.monitoring.shared import Worker

FUNNEL = ("click", "view", "cart", "purchase")


def apply(counter, recommender, events):
    counter.count(recommender, events)
    recommender.apply(events, time.time())


@pytest.mark.parametrize("seed", range(3))
def test_each_item_that_a_user_chose_from_a_list_is_one_click_however_it_is_batched(seed):
    rng, counter, recommender = random.Random(seed), ClickThrough(Worker()), Recommender()
    lists = [counter.issue("similar", time.time()) + rng.choice(["", ".v1f"]) for _ in range(20)]
    types = [*FUNNEL, "impression", "dislike"]
    events = [
        Interaction(rng.choice("uv"), rng.choice("abc"), type=rng.choice(types), recommendation_id=rng.choice(lists))
        for _ in range(300)
    ]
    chosen = len({(event.recommendation_id, event.user_id, event.item_id) for event in events if event.type in FUNNEL})
    while events:
        size = rng.randint(1, 30)
        apply(counter, recommender, events[:size])
        del events[:size]
    assert counter.report()["similar"] == ListClicks(20, chosen, chosen)


def test_clicks_on_lists_from_before_a_restart_count_once_and_not_towards_the_rate():
    recommender, earlier = Recommender(), ClickThrough(Worker())
    old_list = earlier.issue("trending", time.time() - 60)
    apply(earlier, recommender, [Interaction("ann", "tea", type="click", recommendation_id=old_list)])

    counter = ClickThrough(Worker())
    counter.issue("trending", time.time())
    apply(counter, recommender, [Interaction("ann", "tea", type="purchase", recommendation_id=old_list)])
    apply(counter, recommender, [Interaction("ann", item, recommendation_id=old_list) for item in "abcdefghij"])
    assert counter.report()["trending"] == ListClicks(lists=1, clicks=0, all_clicks=10)


def test_a_click_that_memory_had_no_room_for_still_counts_once(monkeypatch):
    monkeypatch.setattr(clicks, "REMEMBERED_CLICKS", 3)
    now = [1.7e9]
    monkeypatch.setattr(time, "time", lambda: now[0])
    counter, recommender = ClickThrough(Worker()), Recommender()
    named = counter.issue("generic", now[0])
    for kind in FUNNEL:
        for item in "abcdefghij":
            now[0] += 1
            apply(counter, recommender, [Interaction("ann", item, type=kind, recommendation_id=named)])
    assert counter.report()["generic"].clicks == 10
