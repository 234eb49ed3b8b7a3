"""Long calls that stop at every chance, while other lists are made."""

from itertools import count

import pytest

from coawilda import Config, Interaction, Item, Recommender
from coawilda.filters import index
from tests.support.events import START
from tests.support.library import NOW, fed, shop, shop_events

PRICED = [Item(f"pan{number}", "Iron pan", attributes={"price": number}) for number in range(10)]
FILTER = {"$or": [{"price": {"$gt": 3}}, {"categories": "tent"}], "age_hours": {"$lt": 1000}}
LONG = {"filter": FILTER, "boost": [{"filter": {"price": 5}, "factor": 3}], "diversity": 0.5, "explain": True}


class GivenUpError(Exception):
    pass


@pytest.mark.parametrize("model", ["blend", "factor"])
def test_other_lists_during_its_pauses_change_no_list(model, monkeypatch):
    monkeypatch.setattr(index, "_CACHED_FILTERS", 4)
    recommender, expected, prices = shop(*PRICED, model=model), shop(*PRICED, model=model), count()

    def other_lists():
        with recommender.pausing(pytest.fail, 3600):
            for price in [next(prices) for _ in range(5)] * 2:  # enough to push every other filter out of the cache
                recommender.recommend("stranger", filter={"price": {"$lt": price}})

    for turn in range(4):
        for each in (recommender, expected):
            each.apply([Item(f"new{turn}", attributes={"price": 9})])
            each.recommend(filter=FILTER["$or"][0])
        with recommender.pausing(other_lists, 0):
            ranking = recommender.recommend("pan fan 0", **LONG)
        assert ranking == expected.recommend("pan fan 0", **LONG)
        assert ranking.personalized
    assert next(prices) > 100


@pytest.mark.parametrize("pauses", range(8))
def test_a_list_that_was_given_up_leaves_no_trace(pauses):
    recommender, expected, left = shop(*PRICED), shop(*PRICED), count(pauses, -1)
    for each in (recommender, recommender, expected):
        each.recommend(filter=FILTER)
    for each in (recommender, expected):
        each.apply([Item("new", attributes={"price": 9}), Item("pan9", attributes={"price": 1})])

    def give_up():
        if next(left) == 0:
            raise GivenUpError

    with pytest.raises(GivenUpError), recommender.pausing(give_up, 0):
        recommender.recommend(n=30, **LONG)
    assert recommender.recommend(n=30, **LONG) == expected.recommend(n=30, **LONG)


def test_a_write_during_a_pause_ends_the_list():
    recommender = shop(*PRICED)
    with pytest.raises(RuntimeError, match="paused"), recommender.pausing(lambda: recommender.apply([Item("a")]), 0):
        recommender.recommend(**LONG)


@pytest.mark.parametrize("model", ["blend", "neighbours"])
def test_lists_in_the_middle_of_an_eviction_are_sound_and_change_nothing(model):
    config, lists = Config(model=model, max_items=20), []
    recommender, arrivals = fed(shop_events(), config), [Item("new", "Tin pan", timestamp=NOW)]
    assert recommender.may_evict_items(1)
    assert not recommender.may_evict_items(1, is_posting=False)
    assert not Recommender(config=config).may_evict_items(20)

    def read():
        with recommender.pausing(pytest.fail, 3600):
            for fan in (f"{kind} fan {number}" for kind in ("pan", "tent") for number in range(12)):
                item_ids = recommender.recommend(fan, 20, explain=True).item_ids
                had = {event.item_id for event in shop_events() if getattr(event, "user_id", None) == fan}
                assert all(item_ids)
                assert had.isdisjoint(item_ids)
                assert all(event.item_id for event in recommender.history(fan))
                lists.append(item_ids)

    with recommender.pausing(read, 0):
        recommender.apply(arrivals)
    assert {len(item_ids) for item_ids in lists} >= {16, 17}
    assert recommender.digest() == fed([*shop_events(), *arrivals], config).digest()


def test_an_error_in_a_batch_takes_the_place_of_its_own_list_alone():
    recommender = fed([Interaction("ada", "tea", START), Interaction("bob", "pot", START)])
    good, unplanned, mistyped, last = recommender.recommend_each([{"user_id": "ada"}, {"n": 0}, {"size": 1}, {}])
    assert (good, last) == (recommender.recommend("ada"), recommender.recommend())
    assert isinstance(unplanned, ValueError)
    assert isinstance(mistyped, TypeError)
