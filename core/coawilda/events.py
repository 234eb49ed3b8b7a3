"""Everything that can change a recommender. Times are Unix seconds.

Logs store these by tag and field name, so a released name never changes.
"""

from typing import TypeAlias

from msgspec import UNSET, Struct, UnsetType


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


class ItemPatch(_Event, frozen=True, tag="item_patch"):
    """Changes the given fields of an item. Does nothing if the item is unknown or deleted."""

    item_id: str
    title: str | UnsetType = UNSET
    text: str | UnsetType = UNSET
    categories: tuple[str, ...] | UnsetType = UNSET
    timestamp: float | UnsetType = UNSET
    expires_at: float | UnsetType | None = UNSET
    hidden: bool | UnsetType = UNSET
    metadata: str | UnsetType | None = UNSET


class ItemDeletion(_Event, frozen=True, tag="item_deletion"):
    """Drops an item's description. Only an `Item` brings it back."""

    item_id: str


class Interaction(_Event, frozen=True, tag="interaction"):
    """Something that a user did with an item. A second one with the same `event_id` is dropped."""

    user_id: str
    item_id: str
    timestamp: float | None = None
    type: str = "view"
    event_id: str | None = None
    recommendation_id: str | None = None


class UserDeletion(_Event, frozen=True, tag="user_deletion"):
    """Erases a user's id, history and profile."""

    user_id: str


class UserMerge(_Event, frozen=True, tag="user_merge"):
    """Moves the history of `source_id`, typically an anonymous visitor, to `user_id`, and erases `source_id`."""

    user_id: str
    source_id: str


Event: TypeAlias = Item | ItemPatch | ItemDeletion | Interaction | UserDeletion | UserMerge
