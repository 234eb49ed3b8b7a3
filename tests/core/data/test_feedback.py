import math

import pytest

from coawilda import Config, Interaction, Recommender
from coawilda.data.event_types import Family, meaning_of, undone_by
from coawilda.errors import InputError
from coawilda.events import InteractionDeletion
from tests.support.library import DAY, NOW, did, fed, kinds, reloaded, shop, top

MEANINGS = {
    "view": ["View", "view_item", "Product Viewed", "product_viewed", "ViewProduct"],
    "click": ["Click", "select_item", "select_promotion", "Product Clicked"],
    "bookmark": ["add_to_wishlist", "Product Added to Wishlist"],
    "cart": ["AddToCart", "add_to_cart", "begin_checkout", "Product Added", "Checkout Step Completed", "cart_viewed"],
    "purchase": ["Purchase", "TRANSACTION", "Order Completed", "checkout_completed", "orders/paid"],
    "impression": ["view_item_list", "view_promotion", "Product List Viewed", "collection_viewed", "skip"],
    "dislike": ["not_interested", "Not Interested", "downvote", "thumbs-down", "video_disliked", "hide"],
}
UNDOINGS = {
    Family.PURCHASE: ["return", "REFUND", "cancel", "Order Refunded", "Order Cancelled", "refunds/create"],
    Family.CART: ["remove_from_cart", "Product Removed", "product_removed_from_cart", "checkout_cancelled"],
    Family.LIKE: ["unlike", "Unfavourite", "like_removed", "unfollow"],
    Family.BOOKMARK: ["Product Removed from Wishlist", "unsave", "remove_from_playlist"],
    Family.DISLIKE: ["undislike", "remove_downvote", "unhide"],
    Family.RATING: ["delete_rating"],
    Family(0): ["returning_visit", "share", "Watch", "run_started", "unlock", "sign_up"],
}


def trend(recommender, item_id):
    trending = recommender.trending(100)
    return math.exp(trending.scores[trending.item_ids.index(item_id)])


@pytest.mark.parametrize(("meaning", "names"), MEANINGS.items())
def test_the_usual_names_of_types_are_known(meaning, names):
    assert {(meaning_of(name), undone_by(name)) for name in names} == {(meaning, 0)}


@pytest.mark.parametrize(("family", "names"), UNDOINGS.items())
def test_names_of_undoing_are_known_and_never_count_as_liking(family, names):
    assert {undone_by(name) for name in names} == {family}
    recommender = Recommender("popularity")
    assert {recommender.weight_of(Interaction("u", "a", type=name)) for name in names} == {0 if family else 1}


def test_each_type_that_was_met_is_shown_with_its_weight():
    events = [*did("u", "Order Completed", "a", "b"), *did("u", "refund", "a"), *did("u", "share", "a")]
    recommender = fed([*events, *did("u", "Add To Cart", "a")], Config(feedback={"share": 4, "cart": 1.5}))
    expected = {"Order Completed": (3, 2), "refund": (0, 1), "share": (4, 1), "Add To Cart": (1.5, 1)}
    assert reloaded(recommender).feedback_types() == expected


def test_what_was_removed_refused_or_returned_steers_no_list_towards_itself():
    against = [Interaction("ann", f"tent{n}", NOW + 60 * n, kind) for n, kind in enumerate(UNDOINGS[Family.CART])]
    against += [*did("ann", "not_interested", "tent5", at=NOW + 300), *did("ann", "refund", "tent6", at=NOW + 400)]
    assert kinds(top(shop(*did("ann", "transaction", "pan1", at=NOW - 60), *against), "ann", 5)) == {"pan"}


@pytest.mark.parametrize(("kind", "undoing"), [("like", "unlike"), ("purchase", "return"), ("save", "unsave")])
def test_undoing_leaves_the_user_a_stranger_and_the_item_as_it_was(kind, undoing):
    recommender = shop(*did("ann", kind, "pan1"), *did("ann", undoing, "pan1"))
    assert not recommender.recommend("ann").personalized
    assert trend(recommender, "pan1") == pytest.approx(trend(shop(*did("bob", "view", "tent1")), "pan1"), rel=0.01)


def test_a_return_takes_back_nothing_that_other_users_added():
    others = [Interaction(f"u{number}", "kettle", NOW, "view") for number in range(5)]
    events = [*did("ann", "purchase", "kettle", at=NOW - 9 * DAY), *others, *did("ann", "view", "kettle")]
    assert trend(fed([*events, *did("ann", "return", "kettle")]), "kettle") == pytest.approx(5, rel=0.01)


def test_a_return_takes_back_one_purchase():
    recommender = shop(*did("ann", "purchase", "pan1", "pan1"), *did("ann", "return", "pan1", at=NOW + 60))
    assert top(recommender, "ann", only_seen=True, seen_types=["purchase"]) == ["pan1"]
    recommender.apply(did("ann", "return", "pan1", at=NOW + 120))
    assert top(recommender, "ann", only_seen=True, seen_types=["purchase"]) == []


def test_taking_back_a_dislike_lets_the_item_be_listed_again():
    recommender = shop(*did("ann", "not_interested", "pan1"), *did("ann", "undo_not_interested", "pan1"))
    assert "pan1" in top(recommender, "ann", 20)


def test_dislikes_lower_similar_items():
    likes = did("ann", "view", "pan1", "tent1", "tent2")
    assert kinds(top(shop(*likes), "ann")) == {"tent"}
    dislikes = did("ann", "dislike", "tent3", "tent4", "tent5", "tent6", at=NOW + 60)
    assert kinds(top(shop(*likes, *dislikes), "ann")) == {"pan"}


@pytest.mark.parametrize(("scale", "low", "high"), [((1, 5), 2, 4), ((0, 10), 3, 8), ((-1, 1), -1, 1)])
def test_a_low_rating_is_a_dislike(scale, low, high):
    liked = did("ann", "rating", "pan1", rating=high)
    recommender = shop(*liked, *did("ann", "rating", "tent1", "tent2", "tent3", rating=low), rating_scale=scale)
    assert kinds(top(recommender, "ann")) == {"pan"}
    assert "tent1" not in top(recommender, "ann", 20, include_seen=True)
    assert liked[0] in reloaded(recommender).history("ann")
    with pytest.raises(InputError, match="rating_scale"):
        recommender.add_interaction("ann", "pan1", rating=11)


def test_a_review_with_no_rating_leaves_a_low_rating_standing():
    recommender = shop(*did("ann", "rating", "pan1", rating=1), *did("ann", "Product Reviewed", "pan1", at=NOW + 9))
    assert "pan1" not in top(recommender, "ann", 20, include_seen=True)


def test_rating_an_item_again_does_not_undo_its_purchase():
    recommender = shop(*did("ann", "purchase", "pan1", rating=5), *did("ann", "rating", "pan1", at=NOW + 9, rating=4))
    assert top(recommender, "ann", only_seen=True, seen_types=["purchase"]) == ["pan1"]


def test_a_dislike_outlasts_the_history_even_after_deletions_have_shortened_it():
    events = [*did("ann", "dislike", "pan1"), *did("ann", "view", "pan2", "pan3", "pan4", at=NOW + 60)]
    deletions = [InteractionDeletion("ann", "pan2"), InteractionDeletion("ann", "pan3")]
    recommender = shop(*events, *deletions, *did("ann", "view", "pan1", at=NOW + 99), max_history=3)
    assert "pan1" not in top(recommender, "ann", 20, include_seen=True)


@pytest.mark.parametrize("kind", ["unlike", "booking_cancelled", "video_disliked"])
def test_a_flood_of_types_cannot_make_a_later_one_count_as_liking(kind):
    flood = [Interaction("bot", "a", NOW, f"type-{number}") for number in range(4100)]
    recommender = fed([*flood, *did("ann", "like", "b"), *did("ann", kind, "b")], Config(model="popularity"))
    assert top(recommender, "ann", only_seen=True) == []


def test_seen_types_say_what_counts_as_having_had_an_item():
    recommender = shop(*did("ann", "Order Completed", "pan1"), *did("ann", "view", "pan1", "pan2", at=NOW + 60))
    assert {"pan1", "pan2"} & set(top(recommender, "ann", 20, seen_types=["purchase"])) == {"pan2"}
    assert top(recommender, "ann", only_seen=True, seen_types=["purchase"]) == ["pan1"]
    assert set(top(recommender, "ann", only_seen=True)) == {"pan1", "pan2"}
    assert top(recommender, "stranger", only_seen=True) == []


@pytest.mark.parametrize("other", ["view", "like"])
def test_seen_types_can_name_a_site_s_own_type(other):
    recommender = shop(*did("ann", "Watch", "pan1"), *did("ann", other, "pan1", "pan2", at=NOW + 60))
    assert top(recommender, "ann", only_seen=True, seen_types=["watch"]) == ["pan1"]
    assert {"pan1", "pan2"} & set(top(recommender, "ann", 20, seen_types=["watch"])) == {"pan2"}


def test_buy_again_puts_what_is_due_before_what_was_just_bought():
    events = [
        Interaction(f"u{user}", item_id, NOW + DAY * day + 60 * user, "purchase")
        for day in range(120)
        for user in range(14)
        for shift, item_id in ((0, "milk"), (3, "coffee"))
        if (day + user + shift) % 7 == 0
    ]
    recommender = fed(events)
    for user in range(14):
        history = recommender.history(f"u{user}")
        if recommender.stats().now - history[-2].timestamp > 5.9 * DAY:
            assert top(recommender, f"u{user}", 1, only_seen=True) == [history[-2].item_id]


def test_other_weights_change_what_counts_as_seen_and_leave_the_old_recommender_as_it_was():
    events = [*did("ann", "peek", "pan1"), *did("ann", "share", "pan2"), *did("ann", "flag", "pan3", at=NOW + 1)]
    events += [*did("ann", "rating", "pan4", at=NOW + 2, rating=3), *did("ann", "rating", "pan5", at=NOW + 3, rating=2)]
    settings = {"feedback": {"share": 0, "flag": -1}, "rating_scale": (1, 10)}
    old = shop(*events, feedback={"peek": 0})
    before = old.digest(), top(old, "ann", 20)
    new, right = old.reconfigured(Config(**settings)), shop(*events, **settings)
    assert new.seen("ann") == right.seen("ann") == ["pan1", "pan3", "pan4", "pan5"]
    assert top(new, "ann", only_seen=True) == ["pan1"]
    assert set(top(new, "ann", 20, include_seen=True)) == set(top(right, "ann", 20, include_seen=True))
    assert (old.digest(), top(old, "ann", 20)) == before
    old.apply(did("ann", "view", "tent1", at=NOW + 9))
    assert old.seen("ann") == ["pan2", "pan3", "pan4", "pan5", "tent1"]
