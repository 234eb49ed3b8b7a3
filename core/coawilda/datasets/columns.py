"""Which of a file's columns holds what."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

# Each field's usual column names, in order of preference. They are compared without case, spaces or punctuation.
_SESSION = "anonymous_id user_pseudo_id visitor_id client_id visitor cookie_id session_id user_session session"
_ITEM = """item_id item product_id movie_id content_id article_id news_id post_id book_id track_id song_id video_id
    document_id doc_id stock_code url_handle handle sku lineitem_sku asin isbn iid product article"""
_TIME = """timestamp event_timestamp event_time datetime time ts unix_time unix_review_time occurred_at event_date date
    invoice_date order_date purchase_date transaction_date created_at created creation_timestamp"""
_TITLE = "title headline item_title product_title movie_title item_name product_name lineitem_name"
_CATEGORIES = "categories category genres genre product_category item_category category_name category_code section"

ITEMS = {
    "item": f"{_ITEM} id",
    "hidden": "hidden is_hidden",
    "visible": "published is_published published_on_online_store visible is_visible active is_active enabled",
    "time": f"timestamp published_at published publish_date publication_date pub_date release_date {_TIME}",
    "title": f"{_TITLE} name",
    "text": "text body body_html content description product_description abstract summary overview plot comment",
    "teaser": "short_description",
    "categories": f"{_CATEGORIES} category_l1 class",
    "tags": "tags",
    "expires_at": "expires_at",
    "metadata": "metadata",
    "attributes": "attributes",
    "price": "sale_price price variant_price regular_price unit_price",
    "stock": "stock variant_inventory_qty inventory_quantity stock_quantity",
    "brand": "brand brands vendor manufacturer",
    "attribute": "",
}
INTERACTIONS = {
    "user": f"""user_id user customer_id customer person_id visitor_id member_id client_id reader_id reviewer_id
        account_id uid username {_SESSION} email customer_email""",
    "session": _SESSION,
    "item": _ITEM,
    "time": _TIME,
    "type": "event_type interaction_type feedback_type event_name event type action behavior behaviour",
    "event_id": "event_id interaction_id message_id",
    "recommendation_id": "recommendation_id",
    "item_ids": "item_ids impression",
    "clicked": "clicked is_click click label",
    "rating": "rating stars overall user_rating book_rating",
    "quantity": "quantity qty lineitem_quantity",
    "price": "price unit_price item_price lineitem_price",
    "value": "value revenue line_total",
    "context": "",
}
# Without an items file, the interactions may describe their items. There, `name` or `text` would be the user's.
DESCRIPTIONS = {
    "title": f"{_TITLE} properties.name properties.products.name description",
    "text": "item_description product_description description",
    "categories": _CATEGORIES,
}

_MANY = ("time", "text", "categories", "context", "attribute")  # a flag may name several columns of one file
_ALL_USUAL = ("hidden", "visible", "price")  # every usual name that is there counts
# The parts of an event in which Segment, GA4 and Shopify nest its fields.
_WRAPPERS = r"^((properties|event_params|items|products|line_items|variants)\.)+"

Fields = dict[str, list[str]]  # the columns that each field is read from


def chosen_columns(options: Mapping[str, Any]) -> Fields:
    """The columns that the user named for each field."""
    named = {name.removesuffix("_column"): value for name, value in options.items() if name.endswith("_column")}
    named |= {"rating": "none"} if options.get("ratings_as_likes") else {}
    return {
        field: [str(names)] if isinstance(names, str | int) else [*map(str, names)] for field, names in named.items()
    }


def match(
    usual: Mapping[str, str], names: Collection[str], chosen: Fields, fits: Callable[[str, str], bool] = lambda *_: True
) -> Fields:
    """The chosen columns, and else those with a usual name whose values `fits` accepts for the field."""
    fields = {field: among(names, chosen.get(field, ()))[: None if field in _MANY else 1] for field in usual}
    for field in (field for field in usual if not fields[field] and "none" not in chosen.get(field, ())):
        free = [name for name in names if not any(name in taken for taken in fields.values())]
        found = [name for name in among(free, usual[field].split()) if fits(field, name)]
        fields[field] = found[: None if field in _ALL_USUAL else 1] or _nested(free, usual[field].split())
        if field == "time" and found[:1] == among(free, ["time"]) != []:
            fields[field] = among(free, ["date", "time"])
    return {field: found for field, found in fields.items() if found}


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}-column"


def among(names: Collection[str], wanted: Iterable[str]) -> list[str]:
    by_plain_name = {plain_name(name): name for name in reversed([*names])}
    found = (name if name in names else by_plain_name.get(plain_name(name)) for name in wanted)
    return list(dict.fromkeys(name for name in found if name))


@lru_cache(4096)
def snake_case(name: str) -> str:
    """`Unit Price`, `unitPrice`, `unit price (EUR)` and RecBole's `unit_price:float` are all `unit_price`."""
    name = re.sub(r"\(.*\)|:(token|float)(_seq)?$", "", unicodedata.normalize("NFKC", name))
    return re.sub(r"[^\w\x00]+|(?<=[a-z])(?=[A-Z])", "_", name).strip("_").casefold()


def plain_name(name: str) -> str:
    return snake_case(name).replace("_", "")


def _nested(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """All the places of one name, innermost first: a view holds its product's id, and an order a list of them."""
    inner = {name: plain_name(re.sub(_WRAPPERS, "", name)) for name in names if re.match(_WRAPPERS, name)}
    best = next((name for name in map(plain_name, wanted) if name in inner.values()), None)
    return sorted((name for name in inner if inner[name] == best), key=lambda name: -name.count("."))
