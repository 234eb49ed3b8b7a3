import random

import numpy as np
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from coawilda import Config, Interaction, Item, Recommender
from coawilda.datasets.stream import Stream
from coawilda.evaluation import Protocol, evaluate
from coawilda.evaluation.feedback import weigher
from coawilda.evaluation.slates import Slate, find_slates, measure_slate
from tests.support.toy_models import Aim, Alike, Latest


def shown(items, time=0, list_id=None, user="ann"):
    return Interaction(user, timestamp=time, type="impression", item_ids=tuple(items), recommendation_id=list_id)


def rows(items, time=0, list_id=None):
    return [Interaction("ann", item, time, "Shown", recommendation_id=list_id) for item in items]


def click(item, time=0, list_id=None, user="ann", kind="click"):
    return Interaction(user, item, time, kind, recommendation_id=list_id)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([shown("abc"), click("b", 60)], [(0, "abc", "b")]),
        ([*rows("abc"), click("b"), click("b"), click("c")], [(0, "abc", "bc")]),
        ([*rows("ab", 0, "x"), *rows("cd", 9, "x"), click("d", 10)], [(0, "abcd", "d")]),
        ([*rows("ab", 0), *rows("cd", 9), click("d", 10)], [(2, "cd", "d")]),
        ([shown("ab"), shown("cd"), click("a")], [(0, "ab", "a")]),
        ([shown("ab", 0), shown("ac", 5), click("a", 9)], [(1, "ac", "a")]),
        ([shown("ab", 0, "x"), shown("ac", 5, "y"), click("a", 9, "x")], [(0, "ab", "a")]),
        ([click("b", 5), *rows("abc", 5)], [(0, "abc", "b")]),
        ([*rows("ab", None), click("a", None), *rows("cd", None), click("d", None)], [(0, "ab", "a"), (3, "cd", "d")]),
        ([click("b", 4), shown("abc", 5)], []),
        ([shown("abc"), click("b", 4000)], []),
        ([shown("abc"), click("b", user="bob"), click("z"), click("a", kind="dislike")], []),
        ([shown("ab"), click("a"), click("b")], []),
    ],
)
def test_impressions_are_grouped_into_slates_with_their_clicks(events, expected):
    found = find_slates(events, 0, weigher(Config()))
    assert [(slate.place, "".join(slate.shown), "".join(sorted(slate.clicked))) for slate in found] == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_agree_with_scikit_learn(seed):
    chance, recommender = random.Random(seed), Recommender(Aim, aim=0)
    recommender.apply([Item(str(row)) for row in range(30)])
    numbers = chance.sample(range(30), 12)
    clicked = chance.sample(numbers, chance.randint(1, 7))
    slate = Slate(0, "ann", 0, None, dict.fromkeys(map(str, numbers)), set(map(str, clicked)))
    truth, scores = np.isin(numbers, clicked), -np.array(numbers)
    first = sorted(numbers).index(min(clicked)) + 1
    expected = [roc_auc_score(truth, scores), 1 / first, *(ndcg_score([truth], [scores], k=k) for k in (5, 10))]
    assert measure_slate(recommender, slate) == pytest.approx(expected)


@pytest.mark.parametrize("model", [Alike, Latest])
@pytest.mark.parametrize("is_known", [True, False])
def test_neither_the_order_shown_nor_the_click_itself_gives_it_away(model, is_known):
    chance, events = random.Random(0), []
    for user in range(600):
        items = [f"{user} {number}" for number in chance.sample(range(4), 4)]
        events += [Item(item, timestamp=user) for item in sorted(items) if is_known]
        events += [click(items[0], user, user=str(user)), shown(items, user, user=str(user))]
    (result,) = evaluate(Stream.from_events(events), model, protocol=Protocol(sample=0))
    assert result["slates"]["scored"] == 300
    assert result["slates"]["auc"] == pytest.approx(0.5, abs=0.07)


def test_scoring_slates_changes_no_other_figure():
    chance, events = random.Random(0), []
    for time in range(200):
        items, user = chance.sample("abcdefghijklmnop", 4), f"u{time % 50}"
        events += [shown(items, time, user=user), click(min(items), time, user=user)]
    stream = Stream.from_events(events)
    scored, plain = (evaluate(stream, "popularity", protocol=Protocol(slates=slates))[0] for slates in (True, False))
    assert scored.ranks.tolist() == plain.ranks.tolist()
    assert scored.slates["auc"] > 0.6
    assert "slates" not in plain.summary()
