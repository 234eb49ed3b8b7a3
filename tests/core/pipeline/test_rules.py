import io
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda import Config, Interaction, Item, Recommender
from coawilda.errors import InputError
from coawilda.events import ItemDeletion, ItemPatch
from tests.support.events import START, text_about
from tests.support.filters import passes

KINDS = {
    "user": lambda r, n, **options: r.recommend("u1", n, **options),
    "guest": lambda r, n, **options: r.recommend(None, n, recent_items=["i1"], **options),
    "similar": lambda r, n, **options: r.similar("i1", n, **options),
    "trending": lambda r, n, **options: r.trending(n, **options),
    "newest": lambda r, n, **options: r.recommend("u1", n, ranker="newest", **options),
}
every_kind = pytest.mark.parametrize("make_list", KINDS.values(), ids=KINDS)


def shop(items=120, model="blend"):
    """Item n is on subject n % 4, as are the 15 items that user n chooses among. Brands are in runs of 20."""
    chance, recommender = random.Random(0), Recommender(model)
    for n in range(items):
        attributes = {"price": n % 50, "stock": n % 3, "brand": f"b{n // 20}", "family": n % 4}
        categories = (f"c{n % 4}", f"d{n % 7}")
        text = text_about(n, chance) if n < 200 else ""
        recommender.apply([Item(f"i{n}", "", text, categories, START - 600 * n, attributes=attributes)])
    for number in range(1200):
        user = chance.randrange(200)
        recommender.add_interaction(f"u{user}", f"i{4 * chance.randrange(15) + user % 4}", START + number)
    return recommender


@pytest.fixture(scope="module")
def small():
    return shop()


@pytest.fixture(scope="module")
def large():
    return shop(5000)


def pages(make_list, recommender, n, **options):
    found = [make_list(recommender, n, **options)]
    while found[-1].cursor:
        found.append(make_list(recommender, n, cursor=found[-1].cursor, **options))
    assert all(len(page.item_ids) == n for page in found[:-1])
    assert found[-1].item_ids
    return [item_id for page in found for item_id in page.item_ids]


def values(recommender, item_ids, name):
    return [recommender.item(item_id).attributes[name] for item_id in item_ids]


@every_kind
def test_a_filter_applies_before_the_list_is_cut(large, make_list):
    wanted = {"price": {"$lte": 20}, "stock": {"$gt": 0}, "brand": {"$in": ["b200", "b201"]}, "categories": "c2"}
    expected = {item.item_id for item in large.items(5000)[0] if passes(wanted, item)}
    assert 0 < len(expected) < 10
    assert set(make_list(large, 10, filter=wanted).item_ids) == expected


def test_a_change_of_stock_shows_at_once_and_disturbs_nothing():
    recommender, in_stock = shop(), {"filter": {"stock": {"$gt": 0}}}
    recommender.recommend("u1", **in_stock)
    before = recommender.recommend("u1", **in_stock)
    top = before.item_ids[0]
    recommender.apply([ItemPatch(top, attributes={"stock": 0})])
    assert recommender.recommend("u1", 9, **in_stock).item_ids == before.item_ids[1:]
    recommender.apply([ItemPatch(top, attributes={"stock": 5})])
    assert recommender.recommend("u1", **in_stock) == before


def test_age_runs_on_stream_time(small):
    assert set(small.recommend(None, 50, filter={"age_hours": {"$lt": 1}}).item_ids) == {f"i{n}" for n in range(5)}


boosts = st.lists(
    st.fixed_dictionaries(
        {
            "filter": st.sampled_from([{"brand": "b4"}, {"stock": 0}, {"price": {"$lt": 9}}, {"family": 1}, {}]),
            "factor": st.sampled_from([0.001, 0.5, 1, 2, 3, 1000]),
        }
    ),
    max_size=4,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(boosts, st.sampled_from(["user", "similar", "newest"]), st.sampled_from([1, 5]))
def test_a_boosted_list_is_the_best_of_all_items_by_boosted_score(small, boost, kind, n):
    plain = KINDS[kind](small, 200)
    scores = {
        item_id: score + sum(math.log(b["factor"]) for b in boost if passes(b["filter"], small.item(item_id)))
        for item_id, score in zip(plain.item_ids, plain.scores, strict=True)
    }
    boosted = KINDS[kind](small, n, boost=boost)
    assert boosted.scores == pytest.approx(sorted(scores.values(), reverse=True)[:n], abs=1e-3)
    assert boosted.scores == pytest.approx([scores[item_id] for item_id in boosted.item_ids], abs=1e-3)


@every_kind
def test_a_boost_reaches_items_that_the_short_list_misses(large, make_list):
    boost = [
        {"filter": {"brand": "b200", "price": {"$lt": 3}}, "factor": 1e6},
        {"filter": {"brand": "b200"}, "factor": 1e6},
    ]
    ranking = make_list(large, 10, boost=boost, explain=True)
    assert set(ranking.item_ids[:3]) == {"i4000", "i4001", "i4002"}
    assert (ranking.reasons[0].main, ranking.reasons[0].signals["boost"]) == ("boosted", pytest.approx(27.63, 1e-3))


def test_boosts_and_diversity_work_for_a_model_whose_scores_have_no_scale():
    recommender = shop(model="neighbours")
    assert values(recommender, recommender.recommend("u1", 3).item_ids, "family") == [1] * 3
    boosted = recommender.recommend("u1", 3, boost=[{"filter": {"brand": "b5"}, "factor": 1e6}])
    assert values(recommender, boosted.item_ids, "brand") == ["b5"] * 3
    assert len(set(values(recommender, recommender.recommend("u1", 6, diversity=0.9).item_ids, "family"))) >= 3


@every_kind
def test_distinct_keeps_the_best_of_each_value_over_all_pages(small, make_list):
    best = {}
    for item_id in make_list(small, 200).item_ids:
        best.setdefault(small.item(item_id).attributes["brand"], item_id)
    assert pages(make_list, small, 2, distinct="brand") == list(best.values())


@every_kind
def test_distinct_fills_a_list_from_a_large_catalogue(large, make_list):
    assert len(set(values(large, make_list(large, 100, distinct="brand").item_ids, "brand"))) == 100
    assert sorted(values(large, make_list(large, 10, distinct="family").item_ids, "family")) == [0, 1, 2, 3]
    names = [
        name
        for item_id in make_list(large, 10, distinct="categories").item_ids
        for name in large.item(item_id).categories
    ]
    assert len(names) == len(set(names)) == 8


def test_distinct_keeps_every_item_that_lacks_the_attribute():
    recommender = Recommender()
    for number, value in enumerate([1, 1.0, True, "1", None, None, ()]):
        recommender.add_item(number, attributes={"family": value})
    assert len(recommender.recommend(None, distinct="family").item_ids) == 6


@every_kind
def test_pins_keep_their_positions_through_the_pages(small, make_list):
    plain = make_list(small, 200).item_ids
    pin = [
        {"item_id": plain[0], "position": 9},
        {"item_id": plain[-1], "position": 1},
        {"item_id": plain[5], "position": 500},
    ]
    rest = [item_id for item_id in plain[1:-1] if item_id != plain[5]]
    assert pages(make_list, small, 7, pin=pin) == [plain[-1], *rest[:7], plain[0], *rest[7:], plain[5]]
    ranking = make_list(small, 10, pin=pin, explain=True)
    assert [place for place, reason in enumerate(ranking.reasons) if reason.main == "pinned"] == [0, 8]
    assert ranking.scores == sorted(ranking.scores, reverse=True)


def test_a_pin_overrides_what_the_user_has_had_and_nothing_else():
    recommender = shop()
    had = recommender.seen("u1")[0]
    recommender.apply([ItemPatch("i100", hidden=True), ItemDeletion("i101"), ItemPatch("i102", expires_at=START)])
    recommender.apply([ItemPatch("i103", attributes={"price": 99}), Interaction("u1", "i104", type="dislike")])
    barred = ["unknown", *(f"i{n}" for n in range(100, 106))]
    pin = [{"item_id": item_id, "position": place} for place, item_id in enumerate([*barred, had], 1)]
    ranking = recommender.recommend("u1", pin=pin, filter={"price": {"$lt": 99}}, exclude=["i105"], explain=True)
    assert len(ranking.item_ids) == len(ranking.reasons) == 10
    assert ranking.item_ids[7] == had
    assert not set(barred) & set(ranking.item_ids)
    assert recommender.recommend("u1", pin=pin, candidates=["i110"]).item_ids == ["i110"]


@pytest.mark.parametrize("model", ["blend", "neighbours"])
@every_kind
def test_a_list_may_hold_nothing_but_a_pin(make_list, model):
    recommender = Recommender(model)
    recommender.apply(
        [Item("i1"), Item("tea", attributes={"price": 1}), Interaction("u1", "i1"), Interaction("u1", "tea")]
    )
    rules = {"filter": {"price": 1}, "boost": [{"filter": {}, "factor": 2}], "distinct": "price", "diversity": 0.5}
    ranking = make_list(recommender, 5, pin=[{"item_id": "tea", "position": 3}], explain=True, **rules)
    assert (ranking.item_ids, ranking.cursor, ranking.reasons[0].main) == (["tea"], None, "pinned")
    assert make_list(recommender, 5, exclude=["i1", "tea"], explain=True, **rules).item_ids == []


@every_kind
def test_all_rules_hold_together_over_pages_and_change_no_state(large, make_list):
    before = large.digest()
    rules = {
        "filter": {"stock": {"$gt": 0}},
        "boost": [{"filter": {"price": {"$gt": 40}}, "factor": 3}],
        "pin": [{"item_id": "i4000", "position": 45}],
        "distinct": "brand",
        "diversity": 0.4,
    }
    listed = pages(make_list, large, 40, explain=True, **rules)
    assert listed[44] == "i4000"
    assert sorted(values(large, listed, "brand")) == sorted(f"b{n}" for n in range(250))
    assert min(values(large, listed, "stock")) > 0
    assert large.digest() == before


def test_a_long_diverse_list_is_full(large):
    assert len(set(large.recommend("u1", 1000, diversity=0.5).item_ids)) == 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": {"prize": 1}}, "filter: no item has the attribute 'prize'"),
        ({"boost": [{"filter": {"brand": 1}, "factor": 2}]}, "boost: attribute 'brand' holds strings"),
        ({"boost": [{"filter": {}, "factor": 0}]}, "boost: a factor must lie between"),
        ({"boost": [{"filter": {}, "factor": "2"}]}, "boost: a factor must be a finite number"),
        ({"boost": {"filter": {}, "factor": 2}}, "boost: expected a list"),
        ({"boost": [{"filter": {}, "factor": 2}] * 21}, "boost: at most 20"),
        ({"pin": [{"item_id": "a"}]}, "pin: expected a list of objects, each with item_id and position"),
        ({"pin": [{"item_id": "a", "position": 0}]}, "pin: a position is a whole number from 1"),
        ({"pin": [{"item_id": name, "position": 2} for name in "ab"]}, "pin: two pins have the position 2"),
        ({"distinct": "colour"}, "distinct: no item has the attribute 'colour'"),
        ({"distinct": ["brand"]}, "distinct: an attribute's name"),
        ({"diversity": 2}, "diversity: .* between 0 and 1"),
        ({"scenario": "nowhere"}, "scenario: there is none named 'nowhere'"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(small, options, message):
    with pytest.raises(InputError, match=message):
        small.recommend("u1", **options)


def test_filters_survive_saving_and_eviction():
    recommender = Recommender(config=Config(max_items=32))
    for number in range(200):
        recommender.add_item(number, attributes={"odd": bool(number % 2), f"only{number}": 1})
        recommender.recommend(None, filter={"odd": True})
    recommender.save(file := io.BytesIO())
    for each in (recommender, Recommender.load(file)):
        odd = {item.item_id for item in each.items(100)[0] if int(item.item_id) % 2}
        assert set(each.recommend(None, 100, filter={"odd": True}).item_ids) == odd != set()
        with pytest.raises(InputError, match="only0"):
            each.recommend(None, filter={"only0": 1})


def test_the_catalogue_can_be_paged_with_its_hidden_items():
    recommender = shop(30)
    recommender.apply([ItemPatch("i3", hidden=True), ItemDeletion("i6")])
    first, cursor = recommender.items(5, filter={"stock": 0})
    second, cursor = recommender.items(4, cursor, {"stock": 0})
    assert [item.item_id for item in first + second] == [f"i{n}" for n in range(0, 30, 3) if n != 6]
    assert cursor is None
    assert len(recommender.items()[0]) == recommender.stats().items == 29
    assert Recommender().items() == ([], None)
    with pytest.raises(InputError, match="cursor"):
        recommender.items(5, "-1")
