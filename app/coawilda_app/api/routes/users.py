"""Users and what they did."""

from typing import Any

from msgspec import Struct

from coawilda.events import Interaction, UserDeletion, UserMerge
from coawilda_app.api.errors import invalid, unknown
from coawilda_app.api.forms import Body, Query, Rows
from coawilda_app.api.inputs import InteractionRow, Merge, Read
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.detail import Detail
from coawilda_app.engine import Receipt

routes = Routes("Users")


class PastInteraction(Struct):
    item_id: str
    timestamp: float | None
    type: str


class UserExport(Struct):
    """The user's stored history, oldest first, and every item that their lists leave out."""

    user_id: str
    interactions: list[PastInteraction]
    seen: list[str]


@routes.add(
    "POST",
    "/interactions",
    body=Rows(
        InteractionRow,
        Interaction,
        one={"user_id": "ada", "item_id": "story-1"},
        several=[
            {"user_id": "ada", "item_id": "story-2", "type": "like", "event_id": "e-1001"},
            {"user_id": 42, "item_id": 3, "timestamp": 1772357400, "event_id": "e-1002"},
        ],
    ),
    writes=True,
)
async def add_interactions(service: Service, interactions: list[Interaction]) -> Receipt:
    """Record interactions

    Neither the user nor the item need be known.
    """
    return await service.engine.write(interactions)


@routes.add("GET", "/users/{user_id}", query=Query(Read))
async def export_user(service: Service, user_id: str, query: dict[str, Any]) -> UserExport:
    """Export a user"""
    recommender = await service.current(query.get("after"))
    history = recommender.history(user_id)
    if history is None:
        raise unknown("user")
    interactions = [PastInteraction(event.item_id, event.timestamp, event.type) for event in history]
    return UserExport(user_id, interactions, recommender.seen(user_id))


@routes.add("DELETE", "/users/{user_id}", writes=True)
async def delete_user(service: Service, user_id: str, _: object) -> Receipt:
    """Erase a user

    Deleting an unknown user succeeds, so a retry is safe.
    """
    return await service.engine.write([UserDeletion(user_id)])


@routes.add("POST", "/users/{user_id}/merge", body=Body(Merge, sign_in={"source_id": "visitor-81f3"}), writes=True)
async def merge_users(service: Service, user_id: str, body: dict[str, str]) -> Receipt:
    """Merge a visitor into a user

    An unknown source changes nothing, so a retry is safe.
    """
    if body["source_id"] == user_id:
        raise invalid(Detail(None, "source_id", "a user cannot be merged into themselves"))
    return await service.engine.write([UserMerge(user_id, body["source_id"])])
