"""Recommendations, similar items and trending items."""

import time
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from coawilda.events import Attribute, Item
from coawilda.pipeline.lists import Ranking, Reason
from coawilda.recommender import Recommender
from coawilda_app.api.errors import unknown
from coawilda_app.api.inputs import ListQuery, RecommendBody, SimilarBody, TrendingBody, UserListQuery
from coawilda_app.api.routes.items import described
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.tokens import Visitor
from coawilda_app.api.validation import Body, Query
from coawilda_app.monitoring.clicks import ListKind

routes = Routes("Lists")


class ListedItem(Struct, gc=False):
    """`explanation` comes with `explain=true`, and the other optional fields with `metadata=true`."""

    item_id: str
    score: float
    title: str | UnsetType = UNSET
    categories: tuple[str, ...] | UnsetType = UNSET
    metadata: Raw | UnsetType = UNSET
    attributes: dict[str, Attribute] | UnsetType = UNSET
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


@routes.add(
    "POST",
    "/recommend",
    name="recommend_from_body",
    body=Body(
        RecommendBody,
        guest={"recent_items": ["story-1", "story-2"], "n": 5},
        rerank={"user_id": "ada", "candidates": ["story-1", "story-2", "story-3"]},
    ),
    token=Visitor.own_list,
)
@routes.add("GET", "/recommend", name="recommend_by_query", query=Query(UserListQuery), token=Visitor.own_list)
@routes.add("GET", "/recommend/{user_id}", query=Query(ListQuery), token=Visitor.own_list)
async def recommend(service: Service, given: dict[str, Any]) -> Recommendations:
    """Recommend to a user or a guest

    An unknown user gets the list for a new visitor. A body can also hold a guest's recent items, or candidates to rank.
    """
    recommender = await service.current(given.get("after"))
    options = _options(given)
    ranking = recommender.recommend(**options)
    kind: ListKind = "personalized" if ranking.personalized else "generic"
    list_id = service.monitor.click_through.issue(kind, options["now"])
    items = _listed(recommender, ranking, given)
    return Recommendations(items, list_id, ranking.cursor, given.get("user_id"), ranking.personalized)


@routes.add(
    "POST",
    "/similar",
    name="similar_from_body",
    body=Body(SimilarBody, next={"item_id": "story-1", "n": 5}),
    token=Visitor.own_list,
)
@routes.add("GET", "/similar", name="similar_by_query", query=Query(SimilarBody), token=Visitor.own_list)
@routes.add("GET", "/similar/{item_id}", query=Query(UserListQuery), token=Visitor.own_list)
async def similar(service: Service, given: dict[str, Any]) -> ItemList:
    """Find items like this one"""
    recommender = await service.current(given.get("after"))
    if recommender.item(given["item_id"]) is None:
        raise unknown("item")
    options = _options(given)
    options.pop("user_id", None)
    ranking = recommender.similar(**options)
    list_id = service.monitor.click_through.issue("similar", options["now"])
    return ItemList(_listed(recommender, ranking, given), list_id, ranking.cursor)


@routes.add(
    "POST",
    "/trending",
    name="trending_from_body",
    body=Body(TrendingBody, local={"category": ["local"]}),
    token=Visitor.own_list,
)
@routes.add("GET", "/trending", query=Query(UserListQuery), token=Visitor.own_list)
async def trending(service: Service, given: dict[str, Any]) -> ItemList:
    """List what is popular lately"""
    recommender = await service.current(given.get("after"))
    options = _options(given)
    ranking = recommender.trending(**options)
    list_id = service.monitor.click_through.issue("trending", options["now"])
    return ItemList(_listed(recommender, ranking, given), list_id, ranking.cursor)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """The part of a request that the recommender takes."""
    options = {**given, "now": time.time()}
    options.pop("after", None)
    options.pop("metadata", None)
    return options


def _listed(recommender: Recommender, ranking: Ranking, given: dict[str, Any]) -> list[ListedItem]:
    entries = list(map(ListedItem, ranking.item_ids, ranking.scores))
    if ranking.reasons is not None:
        for entry, reason in zip(entries, ranking.reasons, strict=True):
            entry.explanation = reason
    if given.get("metadata"):
        for entry in entries:
            item = described(recommender.item(entry.item_id) or Item(entry.item_id))  # a candidate may be unknown
            entry.title, entry.categories = item.title, item.categories
            entry.metadata, entry.attributes = item.metadata, item.attributes
    return entries
