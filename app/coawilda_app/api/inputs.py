"""What each route takes. These types both check requests and document them."""

from typing import Annotated, Required

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from coawilda_app.api import limits
from coawilda_app.api.fields import (
    AttributeChanges,
    Attributes,
    Categories,
    CategoryTuple,
    Context,
    Id,
    Ids,
    Metadata,
    Money,
    Position,
    Rating,
    ShownIds,
    Text,
    Time,
    Title,
    TypeName,
)

_TIME = "Unix seconds, Unix milliseconds or ISO 8601 (UTC if it has no zone)."


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class NoInput(TypedDict):
    pass


class ItemId(NoInput):
    item_id: Annotated[Id, Field(description="Your id for the item.", examples=["story-1"])]


class UserId(NoInput):
    user_id: Annotated[Id, Field(description="Your id for the user.", examples=["ada"])]


class UserAndItem(UserId, ItemId):
    pass


class _ItemFields(NoInput, total=False):
    title: Title | None
    text: Annotated[Text | None, Field(description="Plain text or HTML.")]
    categories: CategoryTuple | None
    timestamp: Annotated[Time | None, Field(description=f"It is in no list before this time. {_TIME}")]
    expires_at: Annotated[Time | None, Field(description=f"When it leaves every list. {_TIME}")]
    hidden: Annotated[bool | None, Field(description="Keeps it out of every list.")]
    metadata: Annotated[Metadata | None, Field(description="Yours; lists return it with `metadata=true`.")]


class ItemRow(ItemId, _ItemFields, total=False):
    """An item's whole description. Null is the same as leaving a field out."""

    attributes: Annotated[Attributes | None, Field(description="What filters, boosts and `distinct` look at.")]


class ItemChanges(_ItemFields, total=False):
    """The fields to change. Null empties a field, except that a null `timestamp` changes nothing."""

    attributes: Annotated[AttributeChanges | None, Field(description="Only these change. Null removes one.")]


class ItemChangesRow(ItemId, ItemChanges):
    """An item and the fields to change. Null empties a field, except that a null `timestamp` changes nothing."""


class ItemDeletionRow(ItemId, total=False):
    imported: Annotated[bool, Field(description="It has only left your feed, so `POST /items/import` brings it back.")]


class InteractionRow(NoInput, total=False):
    """Something that a user did with an item. Null is the same as leaving a field out."""

    user_id: Required[Id]
    item_id: Annotated[Id | None, Field(description="Required, unless there are `item_ids`.")]
    item_ids: Annotated[ShownIds | None, Field(description="In an `impression`: a whole list, in the order shown.")]
    timestamp: Annotated[Time | None, Field(description=f"{_TIME} By default, the time of receipt.")]
    type: Annotated[TypeName | None, Field(description="Any name; by default `view`.")]
    event_id: Annotated[Id | None, Field(description="A retry with the same one counts once.")]
    recommendation_id: Annotated[Id | None, Field(description="From the list in which the user found the item.")]
    rating: Annotated[Rating | None, Field(description="Within the `rating_scale` setting. A low one is a dislike.")]
    value: Annotated[Money | None, Field(description="Money, for reports.")]
    context: Annotated[Context | None, Field(description="Short strings, such as the country or the device.")]


class Merge(NoInput):
    source_id: Annotated[Id, Field(description="The user whose history moves, and who is then erased.")]


class MergeBody(UserId, Merge):
    pass


class Read(NoInput, total=False):
    after: Position


class ReadItem(ItemId, Read):
    pass


class ReadUser(UserId, Read):
    pass


class ListQuery(Read, total=False):
    n: Annotated[int, Field(ge=1, le=limits.LIST_LENGTH, description="The length of the list; by default 10.")]
    category: Annotated[Categories, Field(description="Keep only items in any of these categories.")]
    exclude_category: Annotated[Categories, Field(description="Leave out items in any of these categories.")]
    exclude: Annotated[Ids, Field(description="Leave out these items.")]
    include_seen: Annotated[bool, Field(description="Also list items that the user has had.")]
    diversity: Annotated[float, Field(ge=0, le=1, description="From 0, the best items, to 1, the least alike.")]
    explain: Annotated[bool, Field(description="Say why each item is in the list.")]
    metadata: Annotated[bool, Field(description="Return each item's title, categories and metadata.")]
    cursor: Annotated[
        Annotated[str, Field(max_length=limits.HEAD_BYTES)] | None,
        Field(description="From the page before, to get the next one."),
    ]


class UserListQuery(ListQuery, total=False):
    user_id: Annotated[Id | None, Field(description="The user whom the list is for.", examples=["ada"])]


class TrendingBody(UserListQuery):
    """With `user_id`, the list leaves out what that user has had."""


class SimilarBody(ItemId, UserListQuery):
    """With `user_id`, the list leaves out what that user has had, and leans to their taste."""


class RecommendBody(UserListQuery, total=False):
    """With neither `user_id` nor `recent_items`, the list is the one for a new visitor."""

    recent_items: Annotated[Ids, Field(description="What a visitor has just viewed or put in a cart, oldest first.")]
    candidates: Annotated[Ids | None, Field(description="Rank only these items.")]
