"""The interaction types that are understood without settings, under the names that sites commonly give them.

The names include those of GA4, Segment, Shopify's pixel events, Amazon Personalize and Meta's pixel.
"""

import re
from enum import IntFlag
from functools import lru_cache


class Family(IntFlag):
    """What a type means. These bits are stored."""

    VIEW = 1
    CLICK = 2
    LIKE = 4
    BOOKMARK = 8
    CART = 16
    PURCHASE = 32
    RATING = 64
    DISLIKE = 128


IMPRESSION = "impression"
FAMILIES = {str(family.name).lower(): family for family in Family}
WEIGHTS = {"like": 2.0, "bookmark": 2.0, "cart": 2.0, "purchase": 3.0, IMPRESSION: 0.0, "dislike": -1.0}  # others: 1

_SYNONYMS = {
    "view": "viewed view_item view_content page_view page_viewed product_view product_viewed detail_view item_view "
    "item_viewed article_viewed read watch",
    "click": "clicked tap select_item select_content select_promotion product_clicked promotion_clicked",
    "like": "liked upvote upvoted thumbs_up thumb_up love favorite favourite favorited favourited star",
    "bookmark": "bookmarked save saved wishlist add_to_wishlist added_to_wishlist product_added_to_wishlist",
    "cart": "add_to_cart added_to_cart add_cart cart_add basket add_to_basket add_to_bag product_added "
    "product_added_to_cart wishlist_product_added_to_cart view_cart cart_viewed checkout begin_checkout "
    "initiate_checkout checkout_started add_payment_info add_shipping_info",
    "purchase": "purchased purchase_complete buy bought order ordered transaction sale conversion order_completed "
    "completed_order order_placed placed_order ordered_product checkout_completed ecommerce_purchase in_app_purchase",
    "rating": "rate rated review reviewed product_reviewed",
    IMPRESSION: "impressions shown view_item_list view_promotion view_search_results product_list_viewed "
    "promotion_viewed product_impression",
    "dislike": "disliked downvote downvoted thumbs_down thumb_down not_interested uninterested not_relevant hide "
    "hidden dismiss dismissed block blocked mute report reported reject rejected show_less",
}
_UNDOING = {
    Family.PURCHASE: "return returned refund refunded cancel cancelled canceled cancellation chargeback order_refunded "
    "order_cancelled order_canceled order_returned cancelled_order refunded_order product_returned purchase_refund",
    Family.CART: "remove_from_cart removed_from_cart remove_cart cart_remove remove_from_basket remove_from_bag "
    "product_removed product_removed_from_cart",
    Family.LIKE: "unlike unliked remove_like unfavorite unfavourite unstar remove_upvote unfollow unsubscribe",
    Family.BOOKMARK: "unbookmark remove_bookmark unsave unsaved remove_from_wishlist removed_from_wishlist "
    "product_removed_from_wishlist",
    Family.DISLIKE: "undislike remove_dislike undo_dislike unhide unblock unmute",
}


def plain_name(name: str) -> str:
    """`Add To Cart`, `addToCart` and `add-to-cart` are one name."""
    return re.sub(r"[\s_.:-]+", "", name).lower() or name


_MEANINGS = {plain_name(name): meaning for meaning, names in _SYNONYMS.items() for name in (meaning, *names.split())}
_UNDONE = {plain_name(name): family for family, names in _UNDOING.items() for name in names.split()}


@lru_cache(maxsize=256)
def meaning_of(name: str) -> str:
    """The basic type that a name stands for, or else the name in its plain form."""
    plain = plain_name(name)
    return _MEANINGS.get(plain, plain)


def undone_by(name: str) -> Family:
    """The family of events that one of this type takes back, if any."""
    return _UNDONE.get(plain_name(name), Family(0))
