"""Recommendations, similar items and trending items."""

import time
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from coawilda.pipeline.lists import Ranking, Reason
from coawilda.recommender import Recommender
from coawilda_app.api.errors import unknown
from coawilda_app.api.forms import Body, Query
from coawilda_app.api.inputs import ListQuery, RecommendBody, TrendingQuery
from coawilda_app.api.routes.items import metadata_of
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.monitoring.clicks import ListKind

routes = Routes("Lists")


class ListedItem(Struct, gc=False):
    """`title`, `categories` and `metadata` come with `metadata=true`, and `explanation` with `explain=true`."""

    item_id: str
    score: float
    title: str | UnsetType = UNSET
    categories: tuple[str, ...] | UnsetType = UNSET
    metadata: Raw | UnsetType = UNSET
    explanation: Reason | UnsetType = UNSET


class ItemList(Struct):
    """Best first. `cursor` asks for the next page, and is null on the last."""

    items: list[ListedItem]
    recommendation_id: str
    cursor: str | None


class Recommendations(ItemList):
    """`personalized` is false if nothing that the user or visitor did shaped the list."""

    user_id: str | None
    personalized: bool


@routes.add("GET", "/recommend/{user_id}", query=Query(ListQuery))
async def recommend(service: Service, user_id: str | None, query: dict[str, Any]) -> Recommendations:
    """Recommend to a user

    An unknown user gets the list for a new visitor.
    """
    recommender = await service.current(query.get("after"))
    options = _options(query)
    ranking = recommender.recommend(user_id, **options)
    kind: ListKind = "personalized" if ranking.personalized else "generic"
    token = service.monitor.click_through.issue(kind, options["now"])
    return Recommendations(_listed(recommender, ranking, query), token, ranking.cursor, user_id, ranking.personalized)


@routes.add(
    "POST",
    "/recommend",
    body=Body(
        RecommendBody,
        guest={"recent_items": ["story-1", "story-2"], "n": 5},
        rerank={"user_id": "ada", "candidates": ["story-1", "story-2", "story-3"]},
    ),
)
async def recommend_from_body(service: Service, body: dict[str, Any]) -> Recommendations:
    """Recommend to a guest, or rerank candidates"""
    return await recommend(service, body.pop("user_id", None), body)


@routes.add("GET", "/similar/{item_id}", query=Query(ListQuery))
async def similar(service: Service, item_id: str, query: dict[str, Any]) -> ItemList:
    """Find items like this one"""
    recommender = await service.current(query.get("after"))
    if recommender.item(item_id) is None:
        raise unknown("item")
    options = _options(query)
    ranking = recommender.similar(item_id, **options)
    token = service.monitor.click_through.issue("similar", options["now"])
    return ItemList(_listed(recommender, ranking, query), token, ranking.cursor)


@routes.add("GET", "/trending", query=Query(TrendingQuery))
async def trending(service: Service, query: dict[str, Any]) -> ItemList:
    """List what is popular lately"""
    recommender = await service.current(query.get("after"))
    options = _options(query)
    ranking = recommender.trending(**options)
    token = service.monitor.click_through.issue("trending", options["now"])
    return ItemList(_listed(recommender, ranking, query), token, ranking.cursor)


def _options(query: dict[str, Any]) -> dict[str, Any]:
    """The part of a request that the recommender takes."""
    options = {**query, "now": time.time()}
    options.pop("after", None)
    options.pop("metadata", None)
    return options


def _listed(recommender: Recommender, ranking: Ranking, query: dict[str, Any]) -> list[ListedItem]:
    entries = list(map(ListedItem, ranking.item_ids, ranking.scores))
    if ranking.reasons is not None:
        for entry, reason in zip(entries, ranking.reasons, strict=True):
            entry.explanation = reason
    if query.get("metadata"):
        for entry in entries:
            item = recommender.item(entry.item_id)
            assert item is not None
            entry.title, entry.categories, entry.metadata = item.title, item.categories, metadata_of(item)
    return entries
