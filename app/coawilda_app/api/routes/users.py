"""Exporting, merging and erasing users."""

from typing import Any

from msgspec import Struct

from coawilda.events import UserDeletion, UserMerge
from coawilda_app.api.errors import invalid, unknown
from coawilda_app.api.inputs import DEFAULT_PAGE_LENGTH, Merge, MergeBody, Page, Read, ReadUser, UserId
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.validation import Body, Query
from coawilda_app.detail import Detail
from coawilda_app.engine import Receipt

routes = Routes("Users")


class PastInteraction(Struct, omit_defaults=True):
    item_id: str
    timestamp: float | None
    type: str
    rating: float | None = None


class ShownItem(Struct):
    """`times_shown` counts since the user last clicked it, and old showings fade from it."""

    item_id: str
    times_shown: int
    last_shown: float


class UserExport(Struct):
    """The user's stored history, oldest first; the items that their lists leave out; and what they were shown."""

    user_id: str
    interactions: list[PastInteraction]
    seen: list[str]
    exposure: list[ShownItem]


class UserPage(Struct):
    """`cursor` asks for the next page, and is null on the last."""

    users: list[str]
    cursor: str | None


def to_merge(given: dict[str, str]) -> UserMerge:
    return UserMerge(**given)


@routes.add("GET", "/users", query=Query(Page), key="write")
async def list_users(service: Service, given: dict[str, Any]) -> UserPage:
    """List the users' ids"""
    recommender = await service.current(given.get("after"))
    return UserPage(*recommender.users(given.get("n", DEFAULT_PAGE_LENGTH), given.get("cursor")))


@routes.add("GET", "/user", name="export_user_by_query", query=Query(ReadUser), key="write")
@routes.add("GET", "/users/{user_id}", query=Query(Read), key="write")
async def export_user(service: Service, given: dict[str, Any]) -> UserExport:
    """Export a user"""
    recommender, user_id = await service.current(given.get("after")), given["user_id"]
    history = recommender.history(user_id)
    if history is None:
        raise unknown("user")
    interactions = [PastInteraction(event.item_id, event.timestamp, event.type, event.rating) for event in history]
    exposure = [
        ShownItem(shown.item_id, shown.times_shown, shown.last_shown) for shown in recommender.exposure(user_id)
    ]
    return UserExport(user_id, interactions, recommender.seen(user_id), exposure)


@routes.add("DELETE", "/user", name="delete_user_by_query", query=Query(UserId), key="write")
@routes.add("DELETE", "/users/{user_id}", key="write")
async def delete_user(service: Service, given: dict[str, str]) -> Receipt:
    """Erase a user

    Deleting an unknown user succeeds, so a retry is safe.
    """
    return await service.engine.write([UserDeletion(**given)])


@routes.add(
    "POST",
    "/user/merge",
    name="merge_users_by_body",
    body=Body(MergeBody, sign_in={"user_id": "ada", "source_id": "visitor-81f3"}),
    key="write",
)
@routes.add("POST", "/users/{user_id}/merge", body=Body(Merge, sign_in={"source_id": "visitor-81f3"}), key="write")
async def merge_users(service: Service, given: dict[str, str]) -> Receipt:
    """Merge a visitor into a user

    An unknown source changes nothing, so a retry is safe.
    """
    if given["source_id"] == given["user_id"]:
        raise invalid(Detail(None, "source_id", "a user cannot be merged into themselves"))
    return await service.engine.write([to_merge(given)])
