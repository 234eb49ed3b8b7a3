import math
import random

import numpy as np
import pytest

from coawilda import Config, Interaction, Item, Model, Recommender
from coawilda.datasets.generated import news_stream
from coawilda.evaluation import evaluate
from coawilda.models.registry import name_of
from tests.support.events import START


def catalogue():
    recommender = Recommender()
    titles = ["green tea", "racing bicycle", "tea pot", "bicycle pump", "wool socks", "garden hose"]
    for title in titles:
        recommender.add_item(title, title, timestamp=START)
    return recommender


def test_a_first_click_changes_the_next_list_before_any_weights_are_learned():
    for clicked, expected in [("green tea", "tea pot"), ("racing bicycle", "bicycle pump")]:
        recommender = catalogue()
        recommender.add_interaction("u", clicked, START)
        assert recommender.recommend("u", 1).item_ids == [expected]


def test_strangers_get_what_is_popular_lately():
    recommender = catalogue()
    recommender.apply(Interaction(f"old{n}", "wool socks", START) for n in range(60))
    recommender.apply(Interaction(f"new{n}", "garden hose", START + 40 * 86400 + n) for n in range(40))
    ranking = recommender.recommend("nobody", 1)
    assert (ranking.item_ids, ranking.personalized) == (["garden hose"], False)


def test_a_new_item_is_found_by_its_text_in_a_large_catalogue():
    recommender = Recommender()
    recommender.add_item("old", "Sourdough starter kit", timestamp=START)
    recommender.add_interaction("u", "old", START)
    recommender.add_item("new", "Sourdough starter jar", timestamp=START)
    recommender.apply(Item(f"i{n}", f"Widget {n}", timestamp=START) for n in range(6000))
    assert recommender.recommend("u", 1).item_ids == ["new"]
    assert recommender.similar("old", 1).item_ids == ["new"]


def test_it_beats_recent_popularity_on_generated_news():
    models = {"blend": "blend", "recent": Config(params={"signals": ["recency"]})}
    blend, recent = evaluate(news_stream(items=400, interactions=6000), models)
    assert np.mean(blend.ranks == 1) > 1.2 * np.mean(recent.ranks == 1)


@pytest.mark.parametrize("buys_again", [True, False])
def test_lists_with_seen_items_learn_whether_people_come_back(buys_again):
    chance, recommender = random.Random(0), Recommender()
    for number in range(6000):
        user = chance.randrange(150)
        item = (7 * user + chance.randrange(3)) % 500 if buys_again else chance.randrange(500)
        if not buys_again and recommender.has_seen(str(user), str(item)):
            continue
        recommender.add_interaction(user, item, START + number, type="purchase")
    had = [
        len(set(recommender.recommend(u, 3, include_seen=True).item_ids) & set(recommender.seen(u))) for u in range(50)
    ]
    assert np.mean(had) > 2.5 if buys_again else np.mean(had) < 1


def test_scores_stay_finite_under_extreme_weights_and_times():
    chance, recommender = random.Random(0), Recommender(config=Config(feedback={"huge": 100, "tiny": 1e-30}))
    for _ in range(20_000):
        time = chance.choice([START, -6e10, 2e11])
        kind = chance.choice(["huge", "tiny", "tiny"])
        recommender.apply([Interaction(f"u{chance.randrange(3000)}", f"i{chance.randrange(12)}", time, kind)])
    for user in range(20):
        assert all(map(math.isfinite, recommender.recommend(f"u{user}", include_seen=user % 2 == 0).scores))


class Successor(Model):
    """Knows the planted rule, in a stream whose items first appear in order."""

    def learn(self, steps):
        pass

    def score(self, query, candidates):
        return (candidates == (query.history[0] + 7 * query.user_row + 1) % 300).astype(np.float32)


def test_the_weights_come_to_trust_a_model_that_is_right():
    recommender = Recommender(signals=["recency", name_of(Successor)])
    recommender.apply(Item(f"i{n}", timestamp=START) for n in range(300))
    assert recommender.weights() == {}
    for turn in range(5):
        recommender.apply(Interaction(f"u{u}", f"i{(u + turn * (7 * u + 1)) % 300}", START) for u in range(200))
    assert recommender.weights()[name_of(Successor)] > 0.4
    assert recommender.recommend("u5", 1).item_ids == [f"i{5 + 5 * 36}"]
    assert sum(recommender.weights().values()) == pytest.approx(1)


def test_it_learns_which_way_an_order_runs():
    chance, recommender = random.Random(0), Recommender()
    for user in range(1500):
        first = chance.randrange(600)
        recommender.apply(Interaction(str(user), str((first + n) % 600), START + 10 * user + n) for n in range(5))
    following = [recommender.recommend(n=1, recent_items=[item]).item_ids[0] for item in range(0, 599, 10)]
    assert np.mean([int(item) % 10 == 1 for item in following]) > 0.9


def test_live_traffic_and_then_a_backfill_comes_close_to_the_same_events_in_order():
    events = list(news_stream(items=500, interactions=12_000))
    past, live, future = events[:7000], events[7000:10_000], events[10_000:]
    places = [place for place, event in enumerate(future) if isinstance(event, Interaction)]
    gains = []
    for order in (past + live, live + past):
        recommender = Recommender()
        recommender.apply(order)
        ranks = recommender.test_then_apply(future, places)
        gains.append(np.sum(1 / np.log2(ranks[ranks > 0] + 1)))
    assert gains[1] > 0.97 * gains[0]


def test_its_quality_on_generated_news_is_as_recorded():
    result = evaluate(news_stream(items=400, interactions=6000), "blend")[0]
    assert result["dcg@100"] == pytest.approx(0.415, abs=0.01)


def test_history_that_lies_years_back_says_little():
    recommender = catalogue()
    recommender.apply(Interaction("u", name, START - 1500 * 86400) for name in ["racing bicycle", "garden hose"])
    recommender.add_interaction("u", "green tea", START)
    ranking = recommender.recommend("u", explain=True)
    reasons = dict(zip(ranking.item_ids, ranking.reasons, strict=True))
    assert reasons["tea pot"].signals["text"] > 0 > reasons["bicycle pump"].signals["text"]


def test_a_dislike_lowers_items_like_it():
    recommender = catalogue()
    recommender.add_item("bicycle bell", "bicycle bell", timestamp=START)
    for item_id, kind in [("green tea", "view"), ("racing bicycle", "view"), ("bicycle pump", "dislike")]:
        recommender.add_interaction("u", item_id, START, type=kind)
    listed = recommender.recommend("u").item_ids
    assert listed[0] == "tea pot"
    assert listed.index("bicycle bell") > listed.index("wool socks")


def test_reasons_name_causes_only_where_the_history_lifts_an_item():
    recommender = Recommender()
    recommender.apply(news_stream(items=300, interactions=5000))
    user_id = recommender.users(1)[0][0]
    ranking = recommender.recommend(user_id, 200, explain=True)
    for item_id, reason in zip(ranking.item_ids, ranking.reasons, strict=True):
        personal = sum(
            reason.signals[name] for name in ("topic-factor", "covisits", "transitions", "text", "categories")
        )
        assert personal > 0 or not reason.because_of
        item = recommender.item(item_id)
        assert all(word in f"{item.title} {item.text}".lower() for word in reason.topic_words)
    assert any(reason.because_of for reason in ranking.reasons)


def test_lists_that_are_made_together_are_those_made_one_by_one():
    recommender = Recommender()
    recommender.apply(news_stream(items=400, interactions=3000))
    (user, other), _ = recommender.users(2)
    known = recommender.trending(3).item_ids
    requests = [
        {"user_id": user, "explain": True},
        {"user_id": other, "n": 3, "diversity": 0.5},
        {"recent_items": known, "explain": True},
        {"user_id": user, "candidates": [*known, "unknown"]},
        {"ranker": "external"},
        {},
    ]
    assert recommender.recommend_each(requests) == [recommender.recommend(**request) for request in requests]
