import io
import random

import pytest

from coawilda.errors import InputError
from coawilda.events import Interaction, Scenario, ScenarioDeletion, Variant
from coawilda.persistence.snapshot import digest, read_snapshot, write_snapshot
from coawilda.scenarios import participants
from coawilda.scenarios.registry import Scenarios
from coawilda.scenarios.tags import tagged

WEIGHTS = {"impression": 0, "dislike": -1, "refund": 0}
DAY = 86400


class Site:
    def __init__(self, **shares):
        self.scenarios = Scenarios()
        self.define(**shares or {"a": 0.5, "b": 0.5})

    def define(self, options=None, name="home", **shares):
        variants = {key: Variant(share, options or {} if key == "b" else {}) for key, share in shares.items()}
        self.scenarios.apply(Scenario(name, {}, variants), 0.0)

    def ask(self, user, number=0, name="home"):
        return tagged(f"{user}.{number}", self.scenarios.choose(name, user).tag)

    def send(self, user, kind, list_id=None, item="tea", time=0.0, value=None):
        event = Interaction(user, item, time, kind, recommendation_id=list_id, value=value)
        self.scenarios.observe(event, WEIGHTS.get(kind, 1), time)

    def visit(self, users, rates, reported=("a", "b"), seed=0):
        chance = random.Random(seed)
        for user in map(str, users):
            variant, list_id = self.scenarios.choose("home", user).variant, self.ask(user, seed)
            if variant in reported:
                self.send(user, "impression", list_id)
            if chance.random() < rates[variant]:
                self.send(user, "click", list_id)

    def restart(self):
        write_snapshot(file := io.BytesIO(), {"scenarios": self.scenarios.state()})
        self.scenarios = Scenarios()
        self.scenarios.restore(read_snapshot(file)["scenarios"])

    @property
    def report(self):
        return self.scenarios.report("home")

    def counts(self, variant="a"):
        found = self.report.variants[variant]
        return found.users, found.lists, found.clicks, found.conversions, found.value


def test_one_list_and_item_make_one_click_however_many_events_carry_the_id():
    site = Site(a=1)
    list_id = site.ask("ada")
    for item in ("tea", "pot", "cup"):
        site.send("ada", "impression", list_id, item)
    for kind in ("click", "view", "cart", "Purchase"):
        site.send("ada", kind, list_id, value=None if kind == "click" else 4.5)
    site.send("ada", "dislike", list_id, "pot")
    assert site.counts() == (1, 1, 1, {"cart": 1, "Purchase": 1, "dislike": 1}, 4.5)
    site.send("ada", "click", list_id, "cup")
    site.send("ada", "click", site.ask("ada", 1))
    assert site.counts()[:3] == (1, 1, 3)
    assert site.report.variants["a"].clicks_per_list == 2
    site.send("ada", "impression", site.ask("ada", 1))
    assert site.report.variants["a"].clicks_per_list == 1.5


def test_a_purchase_without_the_id_counts_if_the_item_was_clicked_that_week():
    site = Site(a=1)
    site.send("ada", "click", site.ask("ada"))
    site.send("ada", "purchase", time=DAY, value=10)
    site.send("ada", "purchase", item="pot", time=DAY, value=100)
    site.send("ada", "purchase", time=8 * DAY, value=100)
    site.send("bob", "purchase", time=DAY, value=100)
    assert site.counts() == (1, 0, 1, {"purchase": 1}, 10)
    site.scenarios.forget_item("ada", "tea")
    site.send("ada", "purchase", time=DAY, value=100)
    assert site.counts()[-1] == 10


def test_ids_from_elsewhere_are_not_counted():
    site = Site(a=1)
    old = site.ask("ada")
    site.scenarios.apply(ScenarioDeletion("home"), 0.0)
    assert not site.scenarios.is_active
    site.define(a=1)
    for list_id in (old, "model.v2", "x.v200000000", "", ".", None):
        site.send("ada", "click", list_id)
    assert site.counts()[:3] == (0, 0, 0)


def test_a_guest_gets_the_largest_variant_and_is_not_counted():
    assert Site(a=0.1, b=0.9).scenarios.choose("home", None)[1:] == ("b", None)


@pytest.mark.parametrize(("reported", "basis"), [(("a", "b"), "users"), (("b",), "shares"), ((), "shares")])
def test_the_lift_is_right_whichever_variants_report_impressions(reported, basis):
    site = Site(a=0.8, b=0.2)
    site.visit(range(6000), {"a": 0.2, "b": 0.4}, reported)
    lift = site.report.variants["b"].lift.clicks
    assert 0.3 < lift.low < 1 < lift.high < 1.9
    assert lift.significant
    assert (site.report.basis, site.report.split_is_off, bool(site.report.warnings)) == (basis, False, basis != "users")


def test_one_eager_user_is_no_evidence():
    site = Site()
    site.visit(range(600), {"a": 0.2, "b": 0.2})
    eager = next(user for user in map(str, range(99)) if site.scenarios.choose("home", user).variant == "b")
    for number in range(1, 500):
        site.send(eager, "impression", site.ask(eager, number))
        site.send(eager, "click", site.ask(eager, number))
    lift = site.report.variants["b"].lift.clicks
    assert lift.estimate > 5
    assert not lift.significant


def test_a_variant_that_loses_users_raises_the_warning():
    site = Site()
    survivors = [user for user in range(4000) if user % 3 or site.scenarios.choose("home", str(user)).variant == "a"]
    site.visit(survivors, {"a": 0.5, "b": 0.5})
    assert site.report.split_is_off
    assert "The split is off" in site.report.warnings[0]
    assert not site.report.variants["b"].lift.clicks.significant


def test_growing_a_share_keeps_the_counts_and_does_not_credit_a_busy_week_to_it():
    site = Site(a=0.9, b=0.1)
    site.visit(range(3000), {"a": 0.05, "b": 0.05})
    site.define(a=0.5, b=0.5)
    site.visit(range(3000), {"a": 0.5, "b": 0.5}, seed=1)
    a, b = site.report.variants.values()
    assert a.lists + b.lists == 6000
    assert b.users == pytest.approx(1500, abs=100)
    assert b.clicks_per_list > 1.7 * a.clicks_per_list
    assert b.lift.clicks.low < 0 < b.lift.clicks.high < 0.3


def test_new_options_for_a_variant_start_a_new_test_and_keep_the_old_results():
    site = Site()
    site.visit(range(100), {"a": 1, "b": 1})
    before = site.report
    site.define(a=0.5, b=0.5)
    assert site.report == before
    site.define({"ranker": "trending"}, a=0.5, b=0.5)
    assert site.counts()[:3] == (0, 0, 0)
    site.define()
    site.restart()
    assert site.report.ended == 0
    assert [report.variants for report in site.report.earlier] == [before.variants]
    assert site.scenarios.choose("home", "ada").variant is None


def act(site, chance, users):
    user, name = chance.choice(users), chance.choice(["home", "cart"])
    list_id = site.ask(user, chance.randrange(3), name) if chance.random() < 0.8 else None
    kind = chance.choice(["impression", "click", "purchase"])
    site.send(user, kind, list_id, chance.choice("xyz"), value=2.5 if kind == "purchase" else None)


def busy_site(users, restarts=False):
    site, chances = Site(), {user: random.Random(user) for user in users}
    site.define(name="cart", a=0.5, b=0.5)
    for turn in range(30):
        for user in users:
            act(site, chances[user], [user])
        if turn == 15:
            site.define(a=0.2, b=0.3, c=0.5)
        if restarts and turn % 7 == 0:
            site.restart()
    return site


def test_restarts_change_nothing():
    users = list(map(str, range(40)))
    steady, restarted = busy_site(users), busy_site(users, restarts=True)
    assert restarted.report == steady.report
    assert digest(restarted.scenarios.state()) == digest(steady.scenarios.state())


def test_an_erased_user_leaves_no_trace():
    users = list(map(str, range(40)))
    site = busy_site([*users, "secret"])
    site.scenarios.forget_user("secret")
    assert site.report == busy_site(users).report
    assert "secret" not in repr(site.scenarios.state())


def test_a_visitor_who_signs_in_is_one_user_with_one_click():
    site = Site(a=1)
    list_id = site.ask("guest")
    site.send("guest", "impression", list_id)
    site.send("guest", "click", list_id)
    site.send("guest", "click", list_id, "pot")
    site.send("ada", "purchase", list_id, value=3)
    site.scenarios.merge_users("ada", "guest")
    site.send("ada", "purchase", item="pot", value=20)
    assert site.counts() == (1, 1, 2, {"purchase": 2}, 23)
    assert site.report.variants["a"].clicks_per_list == 2
    site.scenarios.forget_user("ada")
    assert site.counts() == (0, 0, 0, {"purchase": 0}, 0)


def test_past_the_bound_users_are_forgotten_and_their_counts_stay(monkeypatch):
    monkeypatch.setattr(participants, "MAX_BYTES", 20_000)
    site = Site(a=1)
    site.visit(range(1000), {"a": 1})
    assert len(site.scenarios.state()["user_ids"]) < 100
    assert site.counts()[:3] == (1000, 1000, 1000)
    assert "counted again" in site.report.warnings[0]


def test_an_event_with_no_shares_to_give_changes_nothing():
    site = Site()
    with pytest.raises(InputError, match="add up to 1"):
        site.define(name="cart", a=0, b=0)
    assert len(site.scenarios) == 1
