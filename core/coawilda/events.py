"""Everything that can change a recommender. Times are Unix seconds.

Logs store these by tag and field name, so a released name never changes.
"""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

Attribute = bool | int | float | str | tuple[str, ...]
IMPRESSION = "impression"


class _Event(Struct, frozen=True, omit_defaults=True, tag_field="kind", gc=False):
    pass


class Item(_Event, frozen=True, tag="item"):
    """Adds an item or replaces its description. What was learned about it stays, and so does its age if undated."""

    item_id: str
    title: str = ""
    text: str = ""
    categories: tuple[str, ...] = ()
    timestamp: float | None = None
    expires_at: float | None = None
    hidden: bool = False
    metadata: str | None = None  # JSON text, which holds integers of any size
    attributes: dict[str, Attribute] | None = None  # what filters, boosts and `distinct` look at


class ItemPatch(_Event, frozen=True, tag="item_patch"):
    """Changes the given fields of an item. Does nothing if the item is unknown or deleted.

    One that is `imported` comes from a file rather than from an editor. It also adds an unknown item, but it still
    leaves a deleted one deleted, and never shows one that an editor has hidden.
    """

    item_id: str
    title: str | UnsetType = UNSET
    text: str | UnsetType = UNSET
    categories: tuple[str, ...] | UnsetType = UNSET
    timestamp: float | UnsetType = UNSET
    expires_at: float | UnsetType | None = UNSET
    hidden: bool | UnsetType = UNSET
    metadata: str | UnsetType | None = UNSET
    attributes: dict[str, Attribute | None] | UnsetType | None = UNSET  # None removes one, or all
    imported: bool = False


class ItemDeletion(_Event, frozen=True, tag="item_deletion"):
    """Drops an item's description. Only an `Item` brings it back.

    One that is `imported` comes from syncing with a file, so a later imported patch brings the item back too.
    """

    item_id: str
    imported: bool = False


class Interaction(_Event, frozen=True, tag="interaction"):
    """Something that a user did with an item. A second one with the same `event_id` is dropped.

    An impression may name a whole list in `item_ids`, in the order shown, in place of `item_id`.
    """

    user_id: str
    item_id: str = ""
    timestamp: float | None = None
    type: str = "view"
    event_id: str | None = None
    recommendation_id: str | None = None
    item_ids: tuple[str, ...] = ()
    rating: float | None = None
    value: float | None = None  # money, for reports
    context: dict[str, str] | None = None  # such as the country or the device


class InteractionDeletion(_Event, frozen=True, tag="interaction_deletion"):
    """Erases all that one user did with one item."""

    user_id: str
    item_id: str


class UserDeletion(_Event, frozen=True, tag="user_deletion"):
    """Erases a user's id, history and profile."""

    user_id: str


class UserMerge(_Event, frozen=True, tag="user_merge"):
    """Moves the history of `source_id`, typically an anonymous visitor, to `user_id`, and erases `source_id`."""

    user_id: str
    source_id: str


class Variant(Struct, frozen=True):
    """One side of an A/B test: its share of the users, from 0 to 1, and the options that it adds to the scenario's."""

    share: float
    options: dict[str, Any] = {}


class Scenario(_Event, frozen=True, tag="scenario"):
    """Stores list options under a name, or replaces them. With variants it is an A/B test against the first one."""

    name: str
    options: dict[str, Any] = {}
    variants: dict[str, Variant] = {}


class ScenarioDeletion(_Event, frozen=True, tag="scenario_deletion"):
    """Drops a scenario and the results of its tests."""

    name: str


Event = (
    Item
    | ItemPatch
    | ItemDeletion
    | Interaction
    | InteractionDeletion
    | UserDeletion
    | UserMerge
    | Scenario
    | ScenarioDeletion
)
