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
    "view": "viewed view_item view_content view_product page_view page_viewed product_view product_viewed detail_view "
    "item_view item_viewed article_viewed",
    "click": "clicked tap select_item select_content select_promotion product_click product_clicked promotion_clicked",
    "like": "liked upvote upvoted thumbs_up thumb_up love favorite favourite favorited favourited star follow "
    "subscribe",
    "bookmark": "bookmarked save saved wishlist add_to_wishlist added_to_wishlist product_added_to_wishlist",
    "cart": "add_to_cart added_to_cart add_cart cart_add basket add_to_basket add_to_bag product_added "
    "product_added_to_cart wishlist_product_added_to_cart view_cart cart_viewed checkout begin_checkout start_checkout "
    "initiate_checkout checkout_started checkout_step_viewed checkout_step_completed add_payment_info "
    "add_shipping_info payment_info_entered payment_info_submitted checkout_address_info_submitted "
    "checkout_contact_info_submitted checkout_shipping_info_submitted",
    "purchase": "purchased purchase_complete buy bought order ordered transaction sale conversion order_completed "
    "completed_order order_placed placed_order ordered_product checkout_completed complete_payment ecommerce_purchase "
    "in_app_purchase orders/create orders/paid",
    "rating": "rate rated review reviewed product_reviewed",
    IMPRESSION: "impressions shown view_item_list view_promotion view_search_results product_list_viewed "
    "product_list_filtered promotion_viewed product_impression collection_viewed search_submitted skip skipped",
    "dislike": "hide hidden dismiss dismissed block blocked mute report reported reject rejected show_less",
}
# Sites have too many names for turning against an item to list, and none of them may count as liking. So these are
# looked for anywhere in a plain name. The first that is found decides.
_DISLIKING = re.compile(r"dislike|downvote|thumbs?down|(not|un)interested|(not|ir)relevant")
_TAKING_BACK = re.compile(
    r"refund|chargeback|return(?!ing|visit)|cancel|remov|delete|^undo|"
    r"un(like|fav|star(?!t)|follow|subscribe|bookmark|save|hide|block|mute|dislike)"
)
_UNDONE = {
    Family.DISLIKE: re.compile(rf"{_DISLIKING.pattern}|unhide|unblock|unmute"),
    Family.CART: re.compile(r"cart|basket|bag|checkout|^(product|item)?removed?$"),
    Family.PURCHASE: re.compile(r"refund|chargeback|return|cancel|order|purchase"),
    Family.LIKE: re.compile(r"like|fav|star|upvote|follow|subscribe"),
    Family.RATING: re.compile(r"rating|review"),
}


def plain_name(name: str) -> str:
    """`Add To Cart`, `addToCart` and `add-to-cart` are one name."""
    return re.sub(r"[\s_.:/-]+", "", name).lower() or name


_MEANINGS = {plain_name(name): meaning for meaning, names in _SYNONYMS.items() for name in (meaning, *names.split())}


@lru_cache(maxsize=256)
def meaning_of(name: str) -> str:
    """The basic type that a name stands for, or else the name in its plain form."""
    plain = plain_name(name)
    return "dislike" if _DISLIKING.search(plain) and not undone_by(plain) else _MEANINGS.get(plain, plain)


def undone_by(name: str) -> Family:
    """The family of events that one of this type takes back, if any. Removal from any other list undoes a bookmark."""
    plain = plain_name(name)
    if not _TAKING_BACK.search(plain):
        return Family(0)
    return next((family for family, words in _UNDONE.items() if words.search(plain)), Family.BOOKMARK)
