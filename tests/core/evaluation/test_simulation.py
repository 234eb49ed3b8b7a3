import pytest

from coawilda import Config, Interaction, Item
from coawilda.datasets.generated import news_stream
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.evaluation import simulate
from coawilda.evaluation.feedback import weigher
from coawilda.evaluation.simulation.log_site import LogSite, demand_of
from coawilda.evaluation.simulation.policies import SIMPLE_POLICIES, ClickRateBandit, Newest
from coawilda.evaluation.simulation.site import Visit
from tests.support.toy_models import Alike


def test_the_default_model_beats_every_simple_policy_on_the_generated_site():
    blend, *simple = simulate(visits=4000)
    assert [scores.model for scores in simple] == list(SIMPLE_POLICIES)
    assert {blend.verdict_against(scores) for scores in simple} == {"better"}


def test_a_seed_decides_the_whole_run():
    def clicks(seed):
        runs = simulate(None, Alike, settings={"seed": seed}, visits=300)
        return [scores.measures["clicks_per_visit"].tolist() for scores in runs]

    assert clicks(1) == clicks(1) != clicks(2)


def test_exposure_is_measured():
    alike, *_, newest, _ = simulate(None, Alike, visits=500, slots=3)
    assert newest["new_items_shown"] == 1
    assert alike["top_ten_share"] > 0.9 > newest["top_ten_share"]
    assert alike["coverage"] < newest["coverage"] < 1


def test_a_log_becomes_history_and_then_visits():
    events = [Item("a", timestamp=0), Item("b", timestamp=0), Interaction("ann", "a", 1), Interaction("bob", "a", 2)]
    events += [
        Interaction("ann", "b", 3),
        Interaction("ann", "b", 4),
        Interaction("bob", "c", 5),
        Interaction("ann", "c", 6),
    ]
    site = LogSite(demand_of(Stream.from_events(events), weigher(Config()), 100))
    assert list(site.script()) == [*events[:4], Visit("ann", 3), Item("c", timestamp=5), Visit("ann", 6)]
    assert site.attraction("ann", "c") > site.attraction("ann", "b") > 0
    assert site.attraction("ann", "a") == site.attraction("bob", "c") == 0


def test_on_a_log_personal_lists_beat_random_ones():
    model, *_, at_random = simulate(news_stream(items=200, users=60, interactions=3000), visits=1000)
    assert model["scored"] == 1000
    assert model["clicks_per_visit"] > 2 * at_random["clicks_per_visit"]


def test_simple_policies_leave_out_what_is_hidden_expired_had_or_shown_twice():
    policy = Newest(Config())
    policy.learn([*map(Item, "abc"), Item("hidden", hidden=True), Item("old", expires_at=5), Interaction("ann", "b")])
    assert [policy.choose(Visit("ann", 9), 1) for _ in range(5)] == [["c"], ["c"], ["a"], ["a"], []]


def test_the_bandit_goes_by_rate_and_not_by_count():
    policy = ClickRateBandit(Config())
    for item, showings, clicks in (("often", 2000, 100), ("better", 100, 60)):
        policy.learn([Interaction("u", item, type="impression")] * showings + [Interaction("u", item)] * clicks)
    assert policy.choose(Visit("ann", None), 2) == ["better", "often"]


@pytest.mark.parametrize(("source", "arguments"), [(None, {"visits": 0}), (Stream.from_events([Item("a")]), {})])
def test_a_run_without_visits_is_refused(source, arguments):
    with pytest.raises(InputError, match=r"visits|nothing to simulate"):
        simulate(source, Alike, **arguments)
