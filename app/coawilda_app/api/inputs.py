"""What each route takes. These types both check requests and document them."""

from typing import Annotated, Any, Literal, Required, TypedDict

from pydantic import ConfigDict, Field, with_config

from coawilda_app.api import limits
from coawilda_app.api.fields import (
    JSON_IN_QUERY,
    AttributeChanges,
    Attributes,
    Boosts,
    Categories,
    CategoryTuple,
    Context,
    Cursor,
    Filter,
    Id,
    Ids,
    Metadata,
    Money,
    Pins,
    Position,
    Rating,
    ShownIds,
    Text,
    Time,
    Title,
    TypeName,
    TypeNames,
)

DEFAULT_PAGE_LENGTH = 100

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


class Page(Read, total=False):
    n: Annotated[int, Field(ge=1, le=limits.PAGE_LENGTH, description=f"At most; by default {DEFAULT_PAGE_LENGTH}.")]
    cursor: Cursor


class CataloguePage(Page, total=False):
    filter: Annotated[Filter, Field(description="Keep only items whose attributes pass this.")]
    q: Annotated[Title, Field(description="Keep only items whose title or id has each of these words, in any case.")]


class ListOptions(Read, total=False):
    n: Annotated[int, Field(ge=1, le=limits.LIST_LENGTH, description="The length; by default 10, or every candidate.")]
    scenario: Annotated[Id, Field(description="The name of a stored set of options.")]
    filter: Annotated[Filter, Field(description="Keep only items whose attributes pass this.")]
    category: Annotated[Categories, Field(description="Keep only items in any of these categories.")]
    exclude_category: Annotated[Categories, Field(description="Leave out items in any of these categories.")]
    exclude: Annotated[Ids, Field(description="Leave out these items.")]
    include_seen: Annotated[bool, Field(description="Also list items that the user has had.")]
    only_seen: Annotated[bool, Field(description="List only items that the user has had.")]
    seen_types: Annotated[TypeNames, Field(description="Only these types count as having had an item.")]
    boost: Annotated[Boosts, Field(description="Items that pass a filter count as `factor` times as likely.")]
    pin: Annotated[Pins, Field(description="Items to put at fixed positions, counted from 1.")]
    distinct: Annotated[Title, Field(description="List one item for each value of this attribute.")]
    diversity: Annotated[float, Field(ge=0, le=1, description="From 0, the best items, to 1, the least alike.")]
    explore: Annotated[float, Field(ge=0, le=1, description="How much to try uncertain items. 0 is the best guess.")]
    context: Annotated[Context, Field(description="Such as the country or the device."), JSON_IN_QUERY]
    ranker: Annotated[
        Literal["model", "trending", "newest", "external"],
        Field(description="`external` gives no items, only a `recommendation_id` for a list of your own."),
    ]
    explain: Annotated[bool, Field(description="Say why each item is in the list.")]
    metadata: Annotated[bool, Field(description="Return each item's title, categories, metadata and attributes.")]


class ListQuery(ListOptions, total=False):
    cursor: Cursor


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


class RecommendBatch(ListOptions):
    """The same options for each of many users."""

    user_ids: Annotated[list[Id], Field(max_length=limits.BATCH_USERS)]


class ScenarioName(NoInput):
    name: Annotated[Id, Field(description="The scenario's name.", examples=["home"])]


class ReadScenario(ScenarioName, Read):
    pass


class VariantBody(NoInput, total=False):
    share: Required[Annotated[float, Field(description="Its share of the users. The shares add up to 1.")]]
    options: Annotated[dict[str, Any], Field(description="List options, added to the scenario's.")]


class ScenarioBody(NoInput, total=False):
    """List options to keep under a name. With variants it is an A/B test, whose baseline is the first."""

    name: Annotated[Id, Field(description="Ignored, so that a scenario can be put as it was read.")]
    options: Annotated[dict[str, Any] | None, Field(description="List options.")]
    variants: dict[str, VariantBody] | None
