"""An event counts at its own date, and one client's wrong dates harm nobody else."""

import time

import pytest

from coawilda import Config, Interaction, Item
from coawilda.events import ItemPatch
from tests.support.library import DAY, NOW, did, fed, kinds, reloaded, shop, shop_events, top

LONG_AGO = NOW - 1000 * DAY


def crowd(kind, item_id, count, at=NOW):
    return [Interaction(f"{item_id} crowd {number}", item_id, at + number, kind) for number in range(count)]


def test_an_archive_imported_after_going_live_leaves_today_s_lists_alone():
    recommender = shop(*did("ann", "view", "pan1", "pan2", "pan3"))
    trending = recommender.trending(20)
    recommender.apply(did("ann", "view", "tent1", "tent2", "tent3", "tent4", at=LONG_AGO))
    recommender.apply(crowd("purchase", "tent8", 40, at=LONG_AGO + DAY))
    assert recommender.stats().now == NOW + 2
    assert recommender.trending(5).item_ids == trending.item_ids[:5]
    assert kinds(top(recommender, "ann")) == {"pan"}
    assert top(recommender, "newcomer", 1) != ["tent8"]


def test_a_backfill_pushes_nothing_recent_out_of_a_history():
    recommender = shop(*did("ann", "purchase", "pan1", "pan2"), max_history=5, max_seen=5)
    recommender.apply(did("ann", "view", *(f"tent{number}" for number in range(10)), at=LONG_AGO))
    expected = ["tent7", "tent8", "tent9", "pan1", "pan2"]
    assert [event.item_id for event in recommender.history("ann")] == recommender.seen("ann") == expected


def test_a_backfill_cannot_overrule_what_the_history_has_dropped():
    recommender = shop(*did("ann", "dislike", "pan1"), *did("ann", "view", "pan2", "pan3", at=NOW + 60), max_history=2)
    recommender.apply(did("ann", "purchase", "pan1", at=LONG_AGO))
    assert "pan1" not in top(recommender, "ann", 20, include_seen=True)


@pytest.mark.parametrize("date", [NOW + 5 * DAY, 4e9, 0.0, -1e9])
def test_a_wrong_clock_does_not_put_its_items_first(date):
    recommender, right = (shop(*crowd("view", "pan0", 9), max_age_hours=100) for _ in range(2))
    for each, at in ((recommender, date), (right, NOW + 60 if date > NOW else LONG_AGO)):
        each.apply(did("stray", "view", "tent1", "tent2", "tent3", "tent4", "tent5", at=at), received=NOW + 60)
    assert recommender.stats().now <= NOW + 60
    assert recommender.trending(1).item_ids == ["pan0"]
    assert len(recommender.trending(20).item_ids) == 20
    assert top(recommender, "newcomer", 5) == top(right, "newcomer", 5)


def test_an_item_that_a_client_from_1970_names_first_is_not_too_old_for_everyone():
    events = [*crowd("view", "a", 20), Interaction("stray", "b", 60.0), *crowd("view", "b", 30, NOW + 60)]
    assert fed(events, Config(max_age_hours=24)).trending().item_ids == ["b", "a"]


def test_with_no_time_of_receipt_a_fast_clock_is_outvoted_as_the_stream_carries_on():
    fast = did("stray", "view", "tent1", "tent2", "tent3", "tent4", "tent5", at=NOW + 5 * DAY)
    recommender = shop(*fast, *crowd("view", "pan0", 9))
    assert recommender.stats().now == NOW + 8
    assert recommender.trending(1).item_ids == ["pan0"]
    assert top(recommender, "newcomer", 1) == top(shop(*crowd("view", "pan0", 9)), "newcomer", 1) == ["pan0"]


def test_stored_data_from_a_fast_clock_gives_way_to_the_time_of_receipt():
    recommender = reloaded(shop(*crowd("view", "tent1", 40, at=NOW + 500 * DAY)))
    recommender.apply(crowd("view", "pan0", 3), received=NOW + 10)
    assert recommender.stats().now == NOW + 10


@pytest.mark.parametrize("model", ["blend", "popularity"])
def test_an_item_dated_ahead_is_in_no_list_until_its_time(model):
    recommender = fed(shop_events(), Config(model=model))
    recommender.apply([Item("scoop", "Iron cooking pan", timestamp=NOW + DAY), *crowd("view", "scoop", 9)], NOW + 9)

    def lists(now):
        return [
            recommender.recommend("pan fan 0", 30, now=now),
            recommender.recommend(ranker="newest", now=now),
            recommender.recommend(candidates=["scoop", "pan1"], now=now),
            recommender.recommend(pin=[{"item_id": "scoop", "position": 1}], now=now),
            recommender.trending(now=now),
            recommender.similar("pan0", 30, now=now),
        ]

    assert not any("scoop" in ranking.item_ids for ranking in lists(NOW + DAY - 1))
    assert all("scoop" in ranking.item_ids for ranking in lists(NOW + DAY))
    assert recommender.stats().now == NOW + 8
    recommender.apply([ItemPatch("scoop", title="Edited")], NOW + 20)
    assert "scoop" not in reloaded(recommender).trending(now=NOW + 30).item_ids
    recommender.apply([ItemPatch("scoop", timestamp=NOW + 30)], NOW + 30)
    assert "scoop" in recommender.trending(now=NOW + 30).item_ids


def test_an_embargo_holds_back_no_other_item():
    recommender = fed([])
    recommender.add_item("scoop", timestamp=time.time() + DAY)
    recommender.add_item("undated")
    assert recommender.recommend().item_ids == ["undated"]


def test_returning_buyers_count_in_trending_as_new_ones_do():
    def basket(user_id, item_id, at):
        return [Interaction(user_id, item_id, at + n, kind) for n, kind in enumerate(["view", "cart", "purchase"])]

    weekly = [each for week in (2, 1, 0) for n in range(20) for each in basket(f"r{n}", "milk", NOW - 7 * DAY * week)]
    once = [each for n in range(20) for each in basket(f"n{n}", "bread", NOW)]
    trending = fed([*weekly, *once, *basket("gourmet", "caviar", NOW)]).trending()
    assert trending.item_ids[-1] == "caviar"
    assert trending.scores[0] == pytest.approx(trending.scores[1], abs=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_one_user_s_refreshes_count_once_in_trending(order):
    refreshes = [Interaction("bot", "spam", NOW - 120 * number) for number in range(600)][::order]
    trending = fed([*refreshes, Interaction("ann", "news", NOW)]).trending()
    assert trending.scores[0] == pytest.approx(trending.scores[1], abs=0.02)
