"""The catalogue."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from coawilda.events import Item, ItemDeletion, ItemPatch
from coawilda_app.api.errors import unknown
from coawilda_app.api.forms import Body, Query, Rows
from coawilda_app.api.inputs import ItemChanges, ItemRow, Read
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.engine import Receipt

routes = Routes("Items")

_EMPTY: dict[str, Any] = {"title": "", "text": "", "categories": (), "hidden": False, "timestamp": msgspec.UNSET}
_EXAMPLE = {
    "item_id": "story-1",
    "title": "Harbour bridge reopens",
    "text": "Traffic is crossing again after two years of repairs.",
    "categories": ["local"],
    "timestamp": "2026-03-01T09:30:00Z",
    "metadata": {"url": "/local/story-1"},
}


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


@routes.add(
    "POST",
    "/items",
    body=Rows(ItemRow, Item, one=_EXAMPLE, several=[{"item_id": "story-2", "title": "Frost"}, {"item_id": 3}]),
    writes=True,
)
async def add_items(service: Service, items: list[Item]) -> Receipt:
    """Add or replace items

    A known item keeps what was learned about it, and its age if no timestamp is given.
    """
    return await service.engine.write(items)


@routes.add("GET", "/items/{item_id}", query=Query(Read))
async def get_item(service: Service, item_id: str, query: dict[str, Any]) -> ItemDescription:
    """Get an item"""
    item = (await service.current(query.get("after"))).item(item_id)
    if item is None:
        raise unknown("item")
    fields: dict[str, Any] = msgspec.structs.asdict(item) | {"metadata": metadata_of(item)}
    return ItemDescription(**fields)


@routes.add("PATCH", "/items/{item_id}", body=Body(ItemChanges, hide={"hidden": True}), writes=True)
async def patch_item(service: Service, item_id: str, body: dict[str, Any]) -> Receipt:
    """Change some fields of an item"""
    if (await service.current()).item(item_id) is None:
        raise unknown("item")
    changes: dict[str, Any] = {name: _EMPTY.get(name) if value is None else value for name, value in body.items()}
    return await service.engine.write([ItemPatch(item_id, **changes)])


@routes.add("DELETE", "/items/{item_id}", writes=True)
async def delete_item(service: Service, item_id: str, _: object) -> Receipt:
    """Delete an item

    Only `POST /items` brings it back. Deleting an unknown item succeeds, so a retry is safe.
    """
    return await service.engine.write([ItemDeletion(item_id)])


def metadata_of(item: Item) -> Raw:
    return Raw(item.metadata or "null")
