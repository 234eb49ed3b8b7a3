import random

import pytest

from coawilda import Config, Interaction, Item
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.evaluation import Trending, leave_one_out, sessions
from coawilda.evaluation.feedback import weigher
from coawilda.evaluation.held_out import Case, last_items, last_sessions
from tests.support.toy_models import Alike


def stream_of(*events):
    """Each is "user item minute", and perhaps a type."""
    fields = (event.split() for event in events)
    return Stream.from_events(Interaction(user, item, 60.0 * int(at), *kind) for user, item, at, *kind in fields)


def walks(users=150, items=40, length=5):
    """Each user takes consecutive items, from a random one."""
    chance = random.Random(0)
    starts = [chance.randrange(items) for _ in range(users)]
    steps = ((user, step) for user in range(users) for step in range(length))
    return Stream.from_events(Interaction(f"u{u}", f"i{(starts[u] + s) % items}", 60 * (9 * u + s)) for u, s in steps)


def test_a_users_last_two_items_and_all_that_follows_are_not_learned():
    stream = stream_of(
        "ann a 1",
        "bob a 2",
        "ann b 3",
        "ann c 4",
        "ann d 5 impression",
        "ann d 6",
        "bob d 7",
        "ann a 8",
        "ann e 9 dislike",
    )
    split = last_items(stream, weigher(Config()))
    assert split.cases == [Case("ann", ["c"], "d")]
    training = list(split.training())
    assert sorted(event.item_id for event in training[:4] if isinstance(event, Item)) == list("abcd")
    assert [event.user_id + event.item_id for event in training[4:]] == ["anna", "boba", "annb", "bobd"]


def test_sessions_are_cut_at_pauses_and_hold_only_known_items():
    earlier = ["ann a 1", "ann b 2", "ann c 3", "cat a 4", "cat b 5", "cat c 6", "dan a 7", "bob a 8"]
    later = ["bob b 9", "bob c 10", "bob a 50", "bob new 51", "bob b 52", "bob c 53 impression", "bob a 54", "bob c 99"]
    split = last_sessions(stream_of(*earlier, *later), weigher(Config()), 0.5)
    assert split.cases == [Case("bob", ["a"], "b"), Case("bob", ["a", "b"], "a")]
    assert len(list(split.training())) == len(earlier)


@pytest.mark.parametrize(("protocol", "main"), [(leave_one_out, "ndcg@10"), (sessions, "mrr@20")])
def test_a_model_of_order_finds_the_next_item_and_the_trending_list_does_not(protocol, main):
    ordered, trending = protocol(walks(), ["transition", Trending], settings={"both_ways": False})
    assert ordered.main == main
    assert ordered[main] > 0.9
    assert (ordered.verdict_against(trending), trending.verdict_against(ordered)) == ("better", "worse")
    assert ordered.verdict_against(ordered) == "no clear difference"
    ranks = trending.columns()["rank"]
    assert trending["mrr@20"] == pytest.approx(sum(1 / rank for rank in ranks if rank) / len(ranks))


def test_a_session_may_return_to_an_item():
    events = [Interaction(f"u{n // 3}", "aba"[n % 3], 60 * n) for n in range(60)]
    assert sessions(Stream.from_events(events), Alike)[0]["recall@10"] == 1


def test_items_that_only_the_test_knows_are_no_easier_to_guess():
    events = [Interaction(f"u{n % 300}", f"i{n}", n) for n in range(900)]
    (scores,) = leave_one_out(Stream.from_events(events), Alike, top=[300])
    assert scores["recall@300"] == pytest.approx(1 / 3, abs=0.08)


@pytest.mark.parametrize("protocol", [leave_one_out, sessions])
def test_a_stream_with_nothing_to_hold_out_is_refused(protocol):
    with pytest.raises(InputError, match="nothing to score"):
        protocol(stream_of("ann a 1", "bob a 2"), Alike)


def test_scores_on_other_cases_are_not_compared():
    whole, half = (leave_one_out(walks(), Alike, every=every)[0] for every in (1, 2))
    assert (whole["scored"], half["scored"]) == (150, 75)
    with pytest.raises(InputError, match="different cases"):
        whole.lead_over(half)
