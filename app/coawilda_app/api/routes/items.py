"""The catalogue."""

from functools import partial
from typing import Any

import msgspec
from msgspec import Raw, Struct

from coawilda.data.attributes import strictly_patched
from coawilda.errors import InputError
from coawilda.events import Attribute, Item, ItemDeletion, ItemPatch
from coawilda_app.api.errors import invalid, unknown
from coawilda_app.api.inputs import ItemChanges, ItemChangesRow, ItemDeletionRow, ItemId, ItemRow, Read, ReadItem
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.validation import Body, Query, Rows, without_nulls
from coawilda_app.detail import Detail
from coawilda_app.engine import Receipt
from coawilda_app.pacing import Pacer

routes = Routes("Items")

_ROWS_BETWEEN_PAUSES = 20
_EMPTY: dict[str, Any] = {"title": "", "text": "", "categories": (), "hidden": False, "timestamp": msgspec.UNSET}
_EXAMPLE = {
    "item_id": "story-1",
    "title": "Harbour bridge reopens",
    "text": "Traffic is crossing again after two years of repairs.",
    "categories": ["local"],
    "timestamp": "2026-03-01T09:30:00Z",
    "metadata": {"url": "/local/story-1"},
    "attributes": {"minutes": 4, "paywall": False, "regions": ["north", "coast"]},
}
_CHANGES = [{"item_id": "story-1", "attributes": {"paywall": True}}, {"item_id": "story-2", "title": "Thaw"}]
_PATCH = Body(ItemChanges, hide={"hidden": True}, stock={"attributes": {"stock": 0, "sale": None}})


class ItemDescription(Struct):
    """An item as it is stored, in a form that `POST /items` takes. Times are Unix seconds."""

    item_id: str
    title: str
    text: str
    categories: tuple[str, ...]
    timestamp: float | None
    expires_at: float | None
    hidden: bool
    metadata: Raw
    attributes: dict[str, Attribute]


def _to_item(row: dict[str, Any]) -> Item:
    return Item(**without_nulls(row))


def _to_patch(row: dict[str, Any], imported: bool = False) -> ItemPatch:
    changes: dict[str, Any] = {name: _EMPTY.get(name) if value is None else value for name, value in row.items()}
    return ItemPatch(**changes, imported=imported)


@routes.add(
    "POST",
    "/items",
    body=Rows(ItemRow, _to_item, one=_EXAMPLE, several=[{"item_id": "story-2", "title": "Frost"}, {"item_id": 3}]),
    key="write",
)
async def add_items(service: Service, items: list[Item]) -> Receipt:
    """Add or replace items

    A known item keeps what was learned about it, and its age if no timestamp is given.
    """
    return await service.engine.write(items)


@routes.add("PATCH", "/items", body=Rows(ItemChangesRow, _to_patch, stock=_CHANGES), key="write")
async def patch_items(service: Service, patches: list[ItemPatch]) -> Receipt:
    """Change some fields of many items

    A row for an unknown or deleted item is accepted, and changes nothing.
    """
    return await _write_patches(service, patches)


@routes.add(
    "POST", "/items/import", body=Rows(ItemChangesRow, partial(_to_patch, imported=True), stock=_CHANGES), key="write"
)
async def import_items(service: Service, patches: list[ItemPatch]) -> Receipt:
    """Import items from a feed

    Adds unknown items, and changes only the named fields of known ones. An item that was deleted stays deleted, and
    one that an editor hid stays hidden.
    """
    return await _write_patches(service, patches)


@routes.add(
    "POST",
    "/items/delete",
    body=Rows(
        ItemDeletionRow, lambda row: ItemDeletion(**row), several=[{"item_id": "story-8"}, {"item_id": "story-9"}]
    ),
    key="write",
)
async def delete_items(service: Service, deletions: list[ItemDeletion]) -> Receipt:
    """Delete many items"""
    return await service.engine.write(deletions)


@routes.add("GET", "/item", name="get_item_by_query", query=Query(ReadItem))
@routes.add("GET", "/items/{item_id}", query=Query(Read))
async def get_item(service: Service, given: dict[str, Any]) -> ItemDescription:
    """Get an item"""
    item = (await service.current(given.get("after"))).item(given["item_id"])
    if item is None:
        raise unknown("item")
    return described(item)


@routes.add("PATCH", "/item", name="patch_item_by_query", query=Query(ItemId), body=_PATCH, key="write")
@routes.add("PATCH", "/items/{item_id}", body=_PATCH, key="write")
async def patch_item(service: Service, given: dict[str, Any]) -> Receipt:
    """Change some fields of an item"""
    if (await service.current()).item(given["item_id"]) is None:
        raise unknown("item")
    return await _write_patches(service, [_to_patch(given)], has_rows=False)


@routes.add("DELETE", "/item", name="delete_item_by_query", query=Query(ItemId), key="write")
@routes.add("DELETE", "/items/{item_id}", key="write")
async def delete_item(service: Service, given: dict[str, str]) -> Receipt:
    """Delete an item

    Only `POST /items` brings it back. Deleting an unknown item succeeds, so a retry is safe.
    """
    return await service.engine.write([ItemDeletion(given["item_id"])])


async def _write_patches(service: Service, patches: list[ItemPatch], has_rows: bool = True) -> Receipt:
    """Patches that are each within the limit on attributes can pass it together."""
    recommender, pacer = await service.current(), Pacer()
    planned: dict[str, dict[str, Attribute]] = {}
    for row, patch in enumerate(patches):
        if patch.attributes is msgspec.UNSET:
            continue
        if (before := planned.get(patch.item_id)) is None:
            before = (recommender.item(patch.item_id) or Item(patch.item_id)).attributes
        try:
            planned[patch.item_id] = strictly_patched(before, patch.attributes)
        except InputError as error:
            raise invalid(Detail(row if has_rows else None, "attributes", str(error))) from None
        if row % _ROWS_BETWEEN_PAUSES == _ROWS_BETWEEN_PAUSES - 1:
            await pacer.pause()
            recommender = await service.current()
    return await service.engine.write(patches)


def described(item: Item) -> ItemDescription:
    plain = item.item_id, item.title, item.text, item.categories, item.timestamp, item.expires_at, item.hidden
    return ItemDescription(*plain, Raw(item.metadata or "null"), item.attributes or {})
