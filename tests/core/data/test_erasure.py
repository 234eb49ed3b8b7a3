"""Events that are sent again count once, and bring back nothing that was erased."""

import pytest

from coawilda import Interaction
from coawilda.events import InteractionDeletion, UserDeletion, UserMerge
from tests.support.library import DAY, NOW, did, reloaded, saved, shop, top

ANN = "ann@example.org"
FILE = [Interaction(ANN, f"pan{number}", NOW + number, "purchase", f"row-{number}") for number in range(3)]
OTHERS = [Interaction("bob", "tent1", NOW + 9, event_id=f"other-{number}") for number in range(9)]


def test_a_file_counts_once_even_after_its_event_ids_were_forgotten():
    recommender = reloaded(shop(*FILE, *OTHERS, max_event_ids=4))
    before = recommender.stats(), recommender.history(ANN), recommender.trending(), top(recommender, "bob")
    assert all(map(recommender.is_duplicate, FILE))
    assert recommender.apply(FILE) == (0, 3)
    assert (recommender.stats(), recommender.history(ANN), recommender.trending(), top(recommender, "bob")) == before
    assert recommender.apply([Interaction(ANN, "pan0", NOW, "purchase", "a second one")]) == (1, 0)


@pytest.mark.parametrize("received", [None, NOW + DAY])
def test_events_from_before_an_erasure_do_not_bring_the_user_back(received):
    recommender = shop(*FILE, *OTHERS, max_event_ids=4)
    recommender.apply([UserDeletion(ANN)], received)
    recommender = reloaded(recommender)
    late = [*FILE, *did(ANN, "view", "tent1"), Interaction(ANN, "", NOW, "impression", item_ids=("pan1", "pan2"))]
    assert recommender.apply(late, NOW + 2 * DAY) == (0, 5)
    assert recommender.history(ANN) is None
    assert ANN.encode() not in saved(recommender)
    recommender.apply([Interaction(ANN, "tent2")], NOW + 2 * DAY)
    assert recommender.seen(ANN) == ["tent2"]


def test_erasure_holds_for_a_user_whose_events_have_not_arrived_yet():
    recommender = shop()
    recommender.apply([UserDeletion(ANN), *FILE], NOW + DAY)
    assert recommender.history(ANN) is None


def test_a_user_s_events_on_one_item_can_be_deleted():
    recommender = shop(*did(ANN, "impression", "pan1", "tent1", at=NOW - 9), *FILE, *OTHERS, max_event_ids=4)
    recommender.apply([InteractionDeletion(ANN, "pan1"), InteractionDeletion("nobody", "nothing"), *FILE], NOW + DAY)
    assert [event.item_id for event in recommender.history(ANN)] == recommender.seen(ANN) == ["pan0", "pan2"]
    assert [shown.item_id for shown in recommender.exposure(ANN)] == ["tent1"]
    assert "pan1" in top(recommender, ANN, 20)
    assert recommender.trending(20).scores == pytest.approx(shop(*FILE[::2], *OTHERS).trending(20).scores, abs=0.01)
    assert b"nobody" not in saved(recommender)


def test_a_merge_applies_one_side_s_undoing_to_the_other_s_events():
    mine = [*did(ANN, "purchase", "pan1"), *did(ANN, "hide", "pan2"), *did(ANN, "view", "pan3")]
    guest = [*did("guest", "return", "pan1", at=NOW + 9), *did("guest", "unhide", "pan2", at=NOW + 9)]
    recommender = shop(*mine, *guest, UserMerge(ANN, "guest"))
    assert recommender.seen(ANN) == ["pan3", "pan1"]
    assert top(recommender, ANN, only_seen=True) == ["pan3"]
