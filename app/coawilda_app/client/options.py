"""The keywords that the client's methods take."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

type Id = str | int
type Time = float | str | datetime

_LISTS = {"category", "exclude_category", "exclude", "seen_types", "recent_items", "candidates"}


class ListOptions(TypedDict, total=False):
    """Options that every kind of list takes."""

    scenario: str | None
    filter: Mapping[str, Any] | None
    category: str | Sequence[str]
    exclude_category: str | Sequence[str]
    exclude: Id | Sequence[Id]
    include_seen: bool
    only_seen: bool
    seen_types: str | Sequence[str]
    boost: Sequence[Mapping[str, Any]]
    pin: Sequence[Mapping[str, Any]]
    distinct: str | None
    diversity: float
    explore: float
    context: Mapping[str, str] | None
    ranker: Literal["model", "trending", "newest", "external"]
    explain: bool
    metadata: bool
    after: int | None


class ListQuery(ListOptions, total=False):
    """The options, and the page to get."""

    cursor: str | None


class ItemChanges(TypedDict, total=False):
    """None empties a field."""

    title: str | None
    text: str | None
    categories: Sequence[str] | None
    timestamp: Time
    expires_at: Time | None
    hidden: bool
    metadata: Mapping[str, Any] | None
    attributes: Mapping[str, Any] | None  # only these change, and None removes one


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None. One value stands for a list of one."""
    named = {name: value for name, value in options.items() if value is not None}
    for name in named.keys() & _LISTS:
        named[name] = [named[name]] if isinstance(named[name], str | int) else list(named[name])
    return named
