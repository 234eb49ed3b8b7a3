import math

import numpy as np
import pandas as pd
import pytest

from coawilda import Config, Interaction, Item, Recommender
from coawilda.datasets.generated import news_stream
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.evaluation import Protocol, evaluate
from coawilda.evaluation.inputs import to_configs
from tests.support.toy_models import Aim, Alike, Latest, picks

NEWS = news_stream(items=160, users=40, interactions=800)


def test_ranks_are_places_in_the_lists_that_users_would_get():
    (result,) = evaluate(NEWS, protocol=Protocol(sample="all"))

    recommender, expected, listed, position = Recommender(), [], set(), 0
    for event in NEWS:
        if isinstance(event, Interaction):
            if position >= NEWS.interactions // 2:
                top = recommender.recommend(event.user_id, 1000).item_ids
                expected.append(top.index(event.item_id) + 1)
                listed.update(top[:10])
            position += 1
        recommender.apply([event])

    assert result.columns()["full_rank"] == expected
    assert result.columns()["rank"] == [rank if rank <= 100 else None for rank in expected]
    assert result["dcg"] == pytest.approx(np.mean([1 / math.log2(rank + 1) for rank in expected]))
    assert result["coverage@10"] == len(listed) / NEWS.items


def test_another_future_changes_no_earlier_rank():
    events = list(NEWS)
    cut = len(events) * 3 // 4
    swapped = [
        Interaction("intruder", "article-1", event.timestamp)
        if isinstance(event, Interaction)
        else Item(event.item_id, "other words entirely", timestamp=event.timestamp)
        for event in events[cut:]
    ]
    protocol = Protocol(sample="all")
    (true,), (altered,) = (evaluate(s, protocol=protocol) for s in (NEWS, Stream.from_events(events[:cut] + swapped)))
    before = np.count_nonzero(true.test_set.tests["place"] < cut)
    assert before > 100
    assert true.full_ranks[:before].tolist() == altered.full_ranks[:before].tolist()


def test_an_event_is_learned_only_after_it_is_ranked():
    (result,) = evaluate(picks(lambda _, position: position % 50), Latest)
    assert result["scored"] == 200
    assert 1 not in result.ranks[::2]  # the previous item is first, and a new user has not had it

    (echo,) = evaluate(picks(lambda _, position: (position + 1) // 2 % 50), Latest)
    assert set(echo.ranks[::2]) == {1}  # so the previous event has been learned


def test_an_item_cannot_be_listed_before_it_is_known():
    events = [Interaction("ann", "a", 1), Interaction("bob", "b", 2), Item("b", timestamp=3)]
    (result,) = evaluate(Stream.from_events(events), Alike)
    assert result.columns()["rank"] == [None]
    assert (result["new_items"]["scored"], result["new_users"]["scored"]) == (1, 1)


@pytest.mark.parametrize("favoured", [range(100), range(900, 1000), range(1000)], ids=["oldest", "newest", "any"])
def test_scoring_all_items_alike_is_no_better_than_chance(favoured):
    stream = picks(lambda chance, _: chance.choice(favoured), items=1000, interactions=3000)
    (result,) = evaluate(stream, Alike)
    assert result["recall@100"] == pytest.approx(0.1, abs=0.03)
    assert result["dcg@100"] < 1.5 * sum(1 / math.log2(rank + 1) for rank in range(1, 101)) / 1000


def test_the_sample_estimates_dcg_over_all_items():
    stream = picks(lambda chance, _: chance.randrange(1000), items=1000, interactions=2000)
    exact, sampled, none = (evaluate(stream, Alike, protocol=Protocol(sample=size))[0] for size in ("all", None, 0))
    assert (exact["sampled"], sampled["sampled"]) == (exact["scored"], 100)
    assert sampled["intervals"]["dcg"][0] < exact["dcg"] < sampled["intervals"]["dcg"][1]
    assert sampled["dcg"] == pytest.approx(exact["dcg"], abs=0.003)
    assert none["dcg@100"] == exact["dcg@100"]
    assert "dcg" not in none.summary()


def test_the_papers_validation_ranks_with_the_model_frozen_at_a_fifth():
    stream = picks(lambda _, position: 7 if position < 80 or position % 2 else 8 + position % 40)
    (paper,), (plain,) = (evaluate(stream, Latest, protocol=protocol) for protocol in (Protocol.paper(), Protocol()))
    assert paper["validation"]["scored"] == 120
    assert set(paper.validation_ranks[1::2]) == {1}  # a model that went on learning would have left item 7
    assert paper.ranks.tolist() == plain.ranks.tolist()


def test_the_curve_averages_to_the_whole():
    (result,) = evaluate(picks(lambda chance, position: position % 50, interactions=2000), Aim)
    assert [point["scored"] for point in result["curve"]] == list(range(100, 1001, 100))
    assert np.mean([point["dcg@100"] for point in result["curve"]]) == pytest.approx(result["dcg@100"])


def test_a_frame_a_file_and_a_stream_agree(tmp_path):
    events = [event for event in NEWS if isinstance(event, Interaction)]
    frame = pd.DataFrame([(e.user_id, e.item_id, e.timestamp) for e in events], columns=["user", "item", "timestamp"])
    frame.to_csv(tmp_path / "log.csv", index=False)
    sources = (frame, tmp_path / "log.csv", Stream.from_events(events))
    first, *others = (evaluate(source, Latest)[0].ranks.tolist() for source in sources)
    assert others == [first, first]


def test_models_with_other_feedback_are_scored_on_their_own_events():
    likes_only = Config(model="tests.support.toy_models:Alike", feedback={"view": 0})
    every, likes = evaluate(NEWS, {"every": Alike, "likes": likes_only})
    assert 0 < likes["scored"] < every["scored"] / 4
    with pytest.raises(InputError, match="different events"):
        likes.lead_over(every)


def test_settings_reach_the_models_that_have_them():
    settings = {"aim": 3, "isgd.rate": 0.2, "seed": 5, "topics.count": 6}
    configs = to_configs([Aim, "coawilda", "isgd", "isgd"], settings)
    assert list(configs)[1:] == ["coawilda", "isgd", "isgd (2)"]
    assert [config.params for config in configs.values()] == [{"aim": 3}, {}, {"rate": 0.2}, {"rate": 0.2}]
    assert {(config.seed, config.topics.count) for config in configs.values()} == {(5, 6)}


@pytest.mark.parametrize(
    ("models", "settings", "cause"),
    [
        ("nonesuch", {}, "unknown model"),
        ([], {}, "at least one"),
        (3, {}, "not a int"),
        (Aim, {"aimm": 1}, "aimm.*aim, "),
        (Aim, {"aim": "high"}, "aim"),
        (Aim, {"seed": -1}, "seed"),
        (Aim, {"seed.x": 1}, "single setting"),
    ],
)
def test_a_bad_model_or_setting_is_named(models, settings, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(NEWS, models, settings=settings)


@pytest.mark.parametrize("events", [[Item("a")], [Interaction("ann", "a"), Interaction("ann", "a")]])
def test_a_stream_with_nothing_to_score_is_refused(events):
    with pytest.raises(InputError, match="nothing to score"):
        evaluate(Stream.from_events(events), Alike)
