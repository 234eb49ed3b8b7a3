"""Histories, seen items and trending depend on events' dates alone. A plain model of the rules says what is right."""

import math
import random
from collections import defaultdict

import pytest

from coawilda import Interaction, Item, Recommender
from coawilda.events import InteractionDeletion
from tests.support.events import START

WEIGHTS = {"view": 1, "listen": 1, "like": 2, "cart": 2, "purchase": 3, "dislike": -1}
RATINGS = {1: -1, 2: -1, 3: 1, 4: 1.5, 5: 2}
UNDOES = {"unlike": "like", "remove_from_cart": "cart", "undislike": "dislike", "rating": "rating"}
TYPES = [*WEIGHTS, *UNDOES, "view", "purchase", "return", "impression"]
USERS, ITEMS, HALF_LIFE = "uvwx", "abcdefgh", 6 * 3600


def weight(event):
    return RATINGS[event.rating] if event.rating else WEIGHTS.get(event.type, 0)


def standing(events):
    """The likings that are left of one user's events on one item, or None if a dislike stands."""
    kept = [
        event
        for place, event in enumerate(events)
        if not any(UNDOES.get(later.type) == event.type for later in events[place + 1 :])
    ]
    likings, is_disliked = [], False
    for event in kept:
        if weight(event) < 0:
            likings, is_disliked = [], True
        elif weight(event) > 0:
            likings.append(event)
        elif event.type == "return":
            likings = [each for each in likings if each.type == "purchase"][:-1]
    return None if is_disliked and all(weight(each) <= 1 for each in likings) else likings


def is_seen(events):
    types = [event.type for event in events]
    return standing(events) is None or bool(set(types) - {"dislike", "undislike"})


def some_events(chance):
    """Their dates differ, some by less than a second."""
    events, now = [], START
    for _ in range(260):
        now += chance.choice([0.25, 40, 2000])
        kind = chance.choice(TYPES)
        rating = chance.choice(list(RATINGS)) if kind == "rating" else None
        events.append(Interaction(chance.choice(USERS), chance.choice(ITEMS), now, kind, rating=rating))
    return events


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_facts_are_those_of_the_events_in_order_of_date(seed, is_shuffled):
    chance = random.Random(seed)
    events, recommender = some_events(chance), Recommender("popularity")
    recommender.apply(Item(name, timestamp=START) for name in ITEMS)
    recommender.apply(chance.sample(events, len(events)) if is_shuffled else events)
    erased = ("u", chance.choice(ITEMS))
    last = Interaction("last", "unposted", events[-1].timestamp + 1)
    recommender.apply([InteractionDeletion(*erased), last])

    by_pair, counts = defaultdict(list), dict.fromkeys(ITEMS, 0.0)
    events = [event for event in events if event.type != "impression" and (event.user_id, event.item_id) != erased]
    for event in events:
        by_pair[event.user_id, event.item_id].append(event)
    for user in USERS:
        likings = {item: standing(by_pair[user, item]) for item in ITEMS}
        assert recommender.history(user) == [event for event in events if event.user_id == user]
        assert set(recommender.seen(user)) == {item for item in ITEMS if is_seen(by_pair[user, item])}
        assert listed(recommender, user, include_seen=True) == {item for item in ITEMS if likings[item] is not None}
        assert listed(recommender, user, only_seen=True) == {item for item in ITEMS if likings[item]}
        for kind in ("view", "like", "cart", "purchase", "rating"):
            had = {item for item in ITEMS if any(event.type == kind for event in likings[item] or ())}
            assert listed(recommender, user, only_seen=True, seen_types=[kind]) == had
        times = [int(likings[item][-1].timestamp) for item in recommender.seen(user) if likings[item]]
        assert times == sorted(times)
        for item in ITEMS:
            worth = [
                weight(each) * 2 ** ((each.timestamp - last.timestamp) / HALF_LIFE) for each in likings[item] or ()
            ]
            counts[item] += max(worth, default=0)

    trending = recommender.trending()
    found = dict(zip(trending.item_ids, map(math.exp, trending.scores), strict=True))
    assert found == pytest.approx(counts, rel=0.01, abs=0.01)


def listed(recommender, user, **options):
    return set(recommender.recommend(user, **options).item_ids)
