"""Segment's HTTP Tracking API: how its libraries send the key, and what its messages mean here."""

from base64 import b64decode
from contextlib import suppress
from typing import Any

from coawilda.data.event_types import Family, meaning_of, undone_by
from coawilda.events import IMPRESSION
from coawilda_app.api import limits
from coawilda_app.api.decoding import decode
from coawilda_app.api.errors import ApiError
from coawilda_app.api.guard import Guard, Headers, credential
from coawilda_app.api.uploads import Upload

Message = dict[str, Any]

_ITEM_KEYS = ("product_id", "productId", "item_id", "sku")


async def admitted_call(guard: Guard, headers: Headers, upload: Upload) -> Message:
    """The call's body, if the write key came in a header of ours, as the user of Basic, or as `writeKey` in it."""
    if b"authorization" in headers or b"x-api-key" in headers:
        with suppress(ValueError):
            headers = {b"x-api-key": b64decode(credential(headers, b"basic")).removesuffix(b":")} | headers
        guard.admit(headers, writes=True)
        return await _call(upload)
    try:
        call = await _call(upload)
    except ApiError:
        guard.admit(headers, writes=True)  # a caller with no key learns only that
        raise
    guard.admit(headers | {b"x-api-key": str(call.get("writeKey", "")).encode(errors="replace")}, writes=True)
    return call


async def _call(upload: Upload) -> Message:
    call = decode(await upload.read(limits.SEGMENT_BODY_BYTES))
    if not isinstance(call, dict):
        raise ApiError(422, "the body must be an object")
    return call


def interaction_rows(track: Message) -> list[dict[str, Any]]:
    """A `track` message as rows for `POST /interactions`, not yet checked. There are none if it names no product."""
    properties = _object(track.get("properties"))
    listed = properties.get("products")
    products = [_object(product) for product in listed] if isinstance(listed, list) and listed else [properties]
    products = [product for product in products if _item_id(product) is not None]
    shared = {
        "user_id": _first(track, "userId", "anonymousId"),
        "type": track.get("event") or "",
        "timestamp": _first(track, "timestamp", "originalTimestamp"),
        "recommendation_id": _first(properties, "recommendation_id"),
    }
    name = str(shared["type"])[: limits.TYPE_LENGTH]
    if products and meaning_of(name) in (IMPRESSION, meaning_of("Product List Filtered")):
        rows = [shared | {"type": IMPRESSION, "item_ids": list(map(_item_id, products))}]
    else:
        rows = [shared | _details(product, name) for product in products]
    if (message_id := _first(track, "messageId")) is not None:
        for number, row in enumerate(rows):
            row["event_id"] = f"{message_id}/{number}"
    return rows


def merge_row(message: Message) -> dict[str, Any] | None:
    """The users that an `identify` or `alias` message joins, not yet checked."""
    user_id, source_id = _first(message, "userId"), _first(message, "previousId", "anonymousId")
    if user_id is None or source_id is None or str(user_id) == str(source_id):
        return None
    return {"user_id": user_id, "source_id": source_id}


def _details(product: Message, event: str) -> dict[str, Any]:
    """Any event may carry a product's price and average rating, but only some say what the user paid or thought."""
    row = {"item_id": _item_id(product)}
    price, quantity = _number(product.get("price")), _number(product.get("quantity"))
    is_refund = Family.PURCHASE in undone_by(event)
    if price is not None and (is_refund or meaning_of(event) == "purchase"):
        total = price * (1 if quantity is None else quantity)
        row["value"] = -abs(total) if is_refund else total
    if meaning_of(event) == "rating":
        row["rating"] = _number(product.get("rating"))
    if (own := _first(product, "recommendation_id")) is not None:  # an order's products come from different lists
        row["recommendation_id"] = own
    return row


def _item_id(product: Message) -> object:
    return _first(product, *_ITEM_KEYS)


def _first(fields: Message, *names: str) -> object:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _object(value: object) -> Message:
    return value if isinstance(value, dict) else {}


def _number(value: Any) -> float | None:
    """Sites often send prices as text."""
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return None
