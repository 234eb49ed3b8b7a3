"""Recommendations, similar items and trending items."""

import time
from functools import partial
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from coawilda.events import Attribute, Item
from coawilda.pipeline.lists import Ranking, Reason
from coawilda.recommender import Recommender
from coawilda.scenarios.tags import tagged
from coawilda_app.api import limits
from coawilda_app.api.answers import encode_in_parts
from coawilda_app.api.errors import ApiError, unknown
from coawilda_app.api.inputs import ListQuery, RecommendBatch, RecommendBody, SimilarBody, TrendingBody, UserListQuery
from coawilda_app.api.routes.items import described
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.tokens import BY_VISITOR, Visitor
from coawilda_app.api.validation import Options, Query
from coawilda_app.monitoring.clicks import ListKind
from coawilda_app.pacing import Pacer, paced_groups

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
    """Best first. `cursor` asks for the next page, and is null on the last. An A/B test gives a `variant`."""

    items: list[ListedItem]
    recommendation_id: str
    cursor: str | None
    variant: str | UnsetType = UNSET


class Recommendations(ItemList, kw_only=True):
    """`personalized` is false if nothing that the user or visitor did shaped the list."""

    user_id: str | None
    personalized: bool


class RecommendationBatch(Struct):
    """One list for each user, in the order asked."""

    lists: list[Recommendations]


@routes.add(
    "POST",
    "/recommend",
    name="recommend_from_body",
    body=Options(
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
    await service.current(given.get("after"))
    return await _recommendations(service, await service.batcher.recommend(_options(given)), given)


async def _recommendations(service: Service, ranking: Ranking, given: dict[str, Any]) -> Recommendations:
    return Recommendations(
        *await _list_fields(service, "personalized" if ranking.personalized else "generic", ranking, given),
        user_id=given.get("user_id"),
        personalized=ranking.personalized,
    )


@routes.add("POST", "/recommend/batch", body=Options(RecommendBatch, mail={"user_ids": ["ada", 42], "n": 5}))
async def recommend_batch(service: Service, given: dict[str, Any]) -> RecommendationBatch:
    """Recommend to many users

    Other requests are served between the lists.
    """
    encoded: list[Any] = []
    size, user_ids = 0, given.pop("user_ids")
    async for group in paced_groups(user_ids):
        requests = [given | {"user_id": user_id} for user_id in group]
        await service.current(given.get("after"))
        rankings = await service.batcher.recommend_each(list(map(_options, requests)))
        for answer in [await _recommendations(service, *pair) for pair in zip(rankings, requests, strict=True)]:
            encoded.append(Raw(b"".join(await encode_in_parts(answer))))
            size += len(encoded[-1])
            if size > limits.BATCH_ANSWER_BYTES:
                message = f"the lists come to more than {limits.BATCH_ANSWER_BYTES:,} bytes; ask for fewer users"
                raise ApiError(413, message)
    return RecommendationBatch(encoded)


@routes.add(
    "POST",
    "/similar",
    name="similar_from_body",
    body=Options(SimilarBody, next={"item_id": "story-1", "n": 5}),
    token=Visitor.own_list,
)
@routes.add("GET", "/similar", name="similar_by_query", query=Query(SimilarBody), token=Visitor.own_list)
@routes.add("GET", "/similar/{item_id}", query=Query(UserListQuery), token=Visitor.own_list)
async def similar(service: Service, given: dict[str, Any]) -> ItemList:
    """Find items like this one"""
    await service.current(given.get("after"))
    return ItemList(*await _list_fields(service, "similar", await service.engine.read(partial(_similar, given)), given))


def _similar(given: dict[str, Any], recommender: Recommender) -> Ranking:
    item = recommender.item(given["item_id"])
    # An explanation would tell a visitor what an embargoed item is about.
    if item is None or (BY_VISITOR in given and (item.timestamp or 0) > time.time()):
        raise unknown("item")
    return recommender.similar(**_options(given))


@routes.add(
    "POST",
    "/trending",
    name="trending_from_body",
    body=Options(TrendingBody, local={"category": ["local"]}),
    token=Visitor.own_list,
)
@routes.add("GET", "/trending", query=Query(UserListQuery), token=Visitor.own_list)
async def trending(service: Service, given: dict[str, Any]) -> ItemList:
    """List what is popular lately"""
    await service.current(given.get("after"))
    ranking = await service.engine.read(lambda recommender: recommender.trending(**_options(given)))
    return ItemList(*await _list_fields(service, "trending", ranking, given))


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """The part of a request that the recommender takes."""
    options = {**given, "now": time.time()}
    options.pop("after", None)
    options.pop("metadata", None)
    options.pop(BY_VISITOR, None)
    return options


async def _list_fields(
    service: Service, kind: ListKind, ranking: Ranking, given: dict[str, Any]
) -> tuple[list[ListedItem], str, str | None, str | UnsetType]:
    """The fields of an `ItemList`."""
    list_id = tagged(service.monitor.click_through.issue(kind, time.time()), ranking.tag)
    variant = UNSET if ranking.variant is None else ranking.variant
    return await _listed(service.engine.recommender, ranking, given), list_id, ranking.cursor, variant


async def _listed(recommender: Recommender, ranking: Ranking, given: dict[str, Any]) -> list[ListedItem]:
    entries = list(map(ListedItem, ranking.item_ids, ranking.scores, strict=True))
    if ranking.reasons is not None:
        for entry, reason in zip(entries, ranking.reasons, strict=True):
            entry.explanation = reason
    if "scenario" in given:
        given = recommender.scenario_options(given["scenario"], given.get("user_id")) | given
    if given.get("metadata"):
        pacer = Pacer()
        for entry in entries:
            await pacer.pause()
            item = described(recommender.item(entry.item_id) or Item(entry.item_id))  # a candidate may be unknown
            entry.title, entry.categories = item.title, item.categories
            entry.metadata, entry.attributes = item.metadata, item.attributes
    return entries
