import io

import pytest

from coawilda import Config, Recommender
from coawilda.errors import InputError
from coawilda.events import ItemPatch, UserDeletion, UserMerge
from coawilda.scenarios.tags import tagged

TRIAL = {"ours": {"share": 0.5, "options": {"ranker": "external"}}, "new": {"share": 0.5}}


@pytest.fixture
def shop():
    recommender = Recommender()
    for number in range(20):
        recommender.add_item(number, timestamp=number, attributes={"price": number, "sale": number < 3 or None})
    return recommender


def test_filters_add_up_and_other_options_are_replaced(shop):
    options = {"n": 3, "ranker": "newest", "filter": {"price": {"$lt": 15}}, "pin": [{"item_id": 1, "position": 1}]}
    shop.set_scenario("home", options, {"a": {"share": 1, "options": {"n": 4, "filter": {"price": {"$ne": 13}}}}})
    for ranking in (
        shop.recommend("ada", scenario="home", pin=None),
        shop.trending(user_id="ada", scenario="home"),
        shop.similar(0, scenario="home"),
    ):
        assert (ranking.item_ids, ranking.scenario, ranking.variant) == (["1", "14", "12", "11"], "home", "a")
    assert shop.recommend("ada", 2, scenario="home", filter={"price": {"$ne": 14}}, pin=[]).item_ids == ["12", "11"]
    assert shop.scenario_options("home", "ada")["n"] == 4


def test_a_change_shows_in_the_next_list(shop):
    for length in (2, 3):
        shop.set_scenario("home", {"filter": {"price": {"$lt": length}}})
        assert len(shop.recommend(scenario="home").item_ids) == length
    assert [scenario.name for scenario in shop.scenarios()] == ["home"]
    shop.delete_scenario("home")
    assert shop.scenario("home") is shop.scenario_report("home") is None


def test_a_sale_that_ends_does_not_break_the_page(shop):
    shop.set_scenario("home", {"boost": [{"filter": {"sale": True}, "factor": 9}], "distinct": "sale"})
    shop.apply(ItemPatch(str(number), attributes={"sale": None}) for number in range(3))
    assert len(shop.recommend(scenario="home").item_ids) == 10


@pytest.mark.parametrize(
    ("name", "options", "variants", "message"),
    [
        ("", None, None, "name is 1 to 100"),
        ("home", [], None, "options: expected an object"),
        ("home", {"cursor": "x"}, None, "'cursor' is not one of n, filter"),
        ("home", {"n": 0}, None, r"options: .*\$\.n"),
        ("home", {"ranker": "best"}, None, r"options: .*\$\.ranker"),
        ("home", {"filter": {"prize": 1}}, None, "options: filter: no item has the attribute 'prize'"),
        ("home", {"pin": [{"item_id": 10**30, "position": 1}]}, None, "integers of 64 bits"),
        ("home", {"exclude": ["x" * 2000] * 1000}, None, "at most 1 MiB"),
        ("home", None, {"a": {"share": 0.8}, "b": {"share": 0.8}}, "add up to 1, not 1.6"),
        ("home", None, {"a": {"share": float("nan")}}, "variants.a: "),
        ("home", None, {"a": {"share": 1, "ranker": "newest"}}, "variants.a: .*`ranker`"),
        ("home", None, {"a": {"share": 1, "options": {"explore": 2}}}, "variants.a.options: "),
    ],
)
def test_a_bad_scenario_is_refused_with_its_cause(shop, name, options, variants, message):
    with pytest.raises(InputError, match=message):
        shop.set_scenario(name, options, variants)
    assert shop.scenarios() == []


def visit(recommender, user):
    ranking = recommender.recommend(user, 2, scenario="trial")
    assert (ranking.item_ids == []) == (ranking.variant == "ours")
    list_id, shown = tagged(f"list-{user}", ranking.tag), ranking.item_ids or ["1", "2"]
    recommender.add_interaction(user, type="impression", item_ids=shown, recommendation_id=list_id)
    for kind in ("select_item", "view_item", "add_to_cart", "remove_from_cart", "Order Completed", "Order Completed"):
        recommender.add_interaction(
            user,
            shown[0],
            type=kind,
            recommendation_id=list_id,
            value=None if kind == "select_item" else 10,
            event_id=f"{user}{kind}",
        )
    recommender.add_interaction(user, shown[0], type="refund", value=4)


def test_a_trial_against_another_system_survives_restarts_and_new_settings(shop):
    shop.set_scenario("trial", variants=TRIAL)
    for user in range(10):
        visit(shop, user)
    shop.save(file := io.BytesIO())
    restarted = Recommender.load(file).reconfigured(Config(seed=1))
    for user in range(10, 22):
        visit(restarted, user)
    restarted.apply([UserDeletion("20"), UserMerge("member", "21"), UserDeletion("member")])
    variants = restarted.scenario_report("trial").variants.values()
    assert sum(variant.users for variant in variants) == 20
    for variant in variants:
        assert variant.users == variant.lists == variant.clicks > 0
        kinds = ("add_to_cart", "remove_from_cart", "Order Completed", "refund")
        assert (variant.conversions, variant.value) == (dict.fromkeys(kinds, variant.users), 6 * variant.users)
