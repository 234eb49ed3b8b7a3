"""Paging through the catalogue, and searching its titles."""

from functools import partial
from typing import Any

from msgspec import Raw, Struct

from coawilda.events import Item
from coawilda.recommender import Recommender
from coawilda_app.api import limits
from coawilda_app.api.answers import encode
from coawilda_app.api.errors import invalid
from coawilda_app.api.inputs import DEFAULT_PAGE_LENGTH, CataloguePage
from coawilda_app.api.routes.items import ItemDescription, described
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.validation import Query
from coawilda_app.detail import Detail
from coawilda_app.pacing import Pacer

routes = Routes("Items")

_STEP = 1_000  # items looked at between turns of the event loop


class ItemPage(Struct):
    """`cursor` asks for the next page, and is null on the last. A page of large items may be shorter than `n`."""

    items: list[ItemDescription]
    cursor: str | None


@routes.add("GET", "/items", query=Query(CataloguePage))
async def list_items(service: Service, given: dict[str, Any]) -> ItemPage:
    """List or search the catalogue

    It has hidden, expired and embargoed items too.
    """
    words = set(given.get("q", "").casefold().split())
    if len(words) > limits.SEARCH_WORDS:
        raise invalid(Detail(None, "q", f"a search has at most {limits.SEARCH_WORDS} words"))
    wanted, cursor, rule = given.get("n", DEFAULT_PAGE_LENGTH), given.get("cursor"), given.get("filter")
    page: list[Any] = []
    size, pacer = 0, Pacer()
    while True:
        await service.current(given.get("after"))
        step = partial(
            Recommender.items, n=_STEP if words else min(_STEP, wanted - len(page)), cursor=cursor, filter=rule
        )
        items, next_cursor = await service.engine.read(step)
        for count, item in enumerate(items, 1):
            if _has_words(item, words):
                page.append(Raw(encode(described(item))))
                size += len(page[-1])
                if len(page) == wanted or size >= limits.PAGE_BYTES:
                    ends_early = count < len(items)
                    return ItemPage(page, step(service.engine.recommender, n=count)[1] if ends_early else next_cursor)
        if (cursor := next_cursor) is None:
            return ItemPage(page, None)
        await pacer.pause()


def _has_words(item: Item, words: set[str]) -> bool:
    return not words or all(map(f"{item.item_id} {item.title}".casefold().__contains__, words))
