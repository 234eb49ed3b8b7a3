import random

import pytest
from msgspec.structs import replace

from coawilda import Interaction
from coawilda.events import UserDeletion, UserMerge
from tests.support.library import DAY, HOUR, NOW, did, reloaded, shop, top

PANS = ("pan1", "pan2", "pan3", "pan4")


def shown(item_ids=PANS, at=NOW, list_id=None, user_id="ann"):
    return Interaction(user_id, "", at, "impression", recommendation_id=list_id, item_ids=tuple(item_ids))


def in_rows(impression):
    return [replace(impression, item_id=item_id, item_ids=()) for item_id in impression.item_ids]


def record(recommender, user_id="ann"):
    """Each shown item's count, slot, and whether it was clicked. Only the first is exported."""
    facts = recommender._facts
    entries = facts.users.shown[facts.users.ids.rows[user_id]].tolist()
    return {facts.catalogue.ids.names[row]: (count, slot, is_clicked) for row, _, count, slot, is_clicked in entries}


def clicks_learned(recommender):
    recommender.apply(did("closer", "dislike", "tent9"))  # a list is learned from once something else follows it
    appeal = recommender._learner.model.signals["exposure"].appeal
    return round(float(appeal["clicks"][:, -1].sum()))


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_list_in_one_row_teaches_what_a_row_for_each_item_does(has_ids):
    chance, whole, split = random.Random(0), shop(), shop()
    for visit in range(300):
        user_id, now, list_id = f"u{chance.randrange(20)}", NOW + 60 * visit, f"list{visit}" if has_ids else None
        impression = shown([f"{chance.choice(['pan', 'tent'])}{n}" for n in range(10)], now, list_id, user_id)
        click = did(user_id, "click", *chance.sample(impression.item_ids, visit % 2), at=now + 9)
        whole.apply([impression, *click])
        split.apply([*in_rows(impression), *click])
    assert whole.stats().impressions == split.stats().impressions == 3000
    for user in range(20):
        assert record(whole, f"u{user}") == record(split, f"u{user}")
        assert whole.recommend(f"u{user}", explore=0) == split.recommend(f"u{user}", explore=0)


def test_a_list_can_come_in_several_rows_as_the_user_scrolls():
    first, second = shown(PANS[:2], list_id="x"), shown(PANS[2:], NOW + 20, "x")
    recommender = shop(first, shown(user_id="bob"), second, shown(["tent1"], NOW + 20, "y"))
    assert [slot for _, slot, _ in record(recommender).values()] == [0, 1, 2, 3, 0]


def test_a_list_that_is_reported_twice_counts_once_and_one_shown_twice_counts_twice():
    once = shown(list_id="x")
    recommender = shop(once, once, *in_rows(once))
    assert (record(recommender)["pan4"], recommender.stats().impressions) == ((1, 3, False), 4)
    recommender.apply([shown(list_id="y"), shown(at=NOW + 60, list_id="y")])
    assert record(recommender)["pan4"] == (3, 3, False)


@pytest.mark.parametrize("list_id", [None, "x"])
@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize("arrival", ["shown click", "click shown", "shown click click", "click shown click"])
def test_a_click_is_credited_to_its_impression_once_in_any_order_of_arrival(arrival, is_dated, list_id):
    events = {
        "shown": shown(at=NOW if is_dated else None, list_id=list_id),
        "click": Interaction("ann", "pan3", NOW + 300 if is_dated else None, "click", recommendation_id=list_id),
    }
    # With no dates and no id, only a moment between them tells that an early click belongs to the list.
    pause = 300 if is_dated or list_id or arrival.startswith("shown") else 2
    recommender = shop()
    for place, name in enumerate(arrival.split()):
        recommender.apply([events[name]], NOW + 300 + pause * place)
    assert record(recommender) == {item_id: (1, slot, item_id == "pan3") for slot, item_id in enumerate(PANS)}
    assert clicks_learned(recommender) == 1


@pytest.mark.parametrize("gap", [-HOUR, DAY])
def test_a_visit_long_before_or_after_a_list_is_not_its_click(gap):
    events = sorted([shown(), *did("ann", "view", "pan3", at=NOW + gap)], key=lambda event: event.timestamp)
    assert clicks_learned(shop(*events)) == 0


def test_an_impression_that_arrives_late_does_not_undo_a_click():
    recommender = shop(shown(), *did("ann", "click", "pan3", at=NOW + 9), shown(PANS[::-1], NOW - 60))
    assert record(recommender)["pan3"] == (1, 2, True)


def test_exposure_is_bounded_and_a_backfill_pushes_out_nothing_recent():
    tents = [f"tent{number}" for number in range(10)]
    recommender = shop(shown(), shown(tents, NOW - 400 * DAY), shown(PANS[:1], NOW - 300 * DAY), max_exposure=6)
    recommender.apply([shown(["pan9"], NOW - 500 * DAY)])
    old = [(item_id, 1, NOW - 400 * DAY) for item_id in tents[-2:]]
    assert recommender.exposure("ann") == old + [(item_id, 1, NOW) for item_id in PANS]


def test_impressions_never_crowd_purchases_out_of_a_history():
    purchases = did("ann", "purchase", "pan1", "pan2")
    recommender = shop(*purchases, *did("ann", "impression", *[f"tent{n % 10}" for n in range(1500)], at=NOW + 9))
    assert recommender.history("ann") == purchases


def test_exposure_is_saved_merged_and_erased_with_its_user():
    recommender = reloaded(shop(shown(PANS[:2]), shown(PANS[1:3], NOW + 9, user_id="guest"), UserMerge("ann", "guest")))
    assert recommender.exposure("ann") == [("pan1", 1, NOW), ("pan2", 2, NOW + 9), ("pan3", 1, NOW + 9)]
    assert recommender.exposure("guest") == []
    recommender.apply([UserDeletion("ann"), *did("heir", "view", "pan1"), *did("other heir", "view", "pan1")])
    assert recommender.exposure("ann") == recommender.exposure("heir") == recommender.exposure("other heir") == []


def test_items_that_are_passed_over_give_way_for_that_user_and_come_back_later():
    recommender = shop()
    before = top(recommender, "pan fan 0")
    recommender.apply([shown(before, None, user_id="pan fan 0")] * 20, NOW)
    assert not set(before) & set(top(recommender, "pan fan 0"))
    recommender.apply([shown(["tent9"], NOW + 200 * DAY)])
    assert set(before) & set(top(recommender, "pan fan 0"))


def test_how_widely_lists_range_is_measured():
    recommender = shop()
    assert recommender.exposure_stats()[:4] == (None,) * 4
    recommender.apply([shown()])
    for item_id in ("lucky", "unlucky"):
        recommender.add_item(item_id, timestamp=NOW + 10)
    recommender.apply([shown(["lucky"], NOW + 70)])
    assert recommender.exposure_stats()[:4] == pytest.approx((5 / 22, 1, 60, 0.5))
