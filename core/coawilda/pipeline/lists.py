"""What a caller asks of a list, and what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from msgspec import Struct

ID_LISTS = ("category", "exclude_category", "exclude", "seen_types")  # in these options, one name is a list of one


class ListOptions(TypedDict, total=False):
    """Options that every kind of list takes."""

    filter: Mapping[str, Any] | None  # such as {"price": {"$lte": 20}}
    boost: Sequence[Mapping[str, Any]] | None  # each with a `filter` and a `factor`
    pin: Sequence[Mapping[str, Any]] | None  # each with an `item_id` and a `position`, from 1
    distinct: str | None  # an attribute's name: one item for each of its values
    scenario: str | None  # stored options, which the others override
    category: Sequence[str]  # keep items in any of these
    exclude_category: Sequence[str]
    exclude: Sequence[str]  # item ids
    include_seen: bool
    diversity: float  # from 0, the best items, to 1, the least alike
    explain: bool
    cursor: str | None  # from the page before
    context: Mapping[str, str] | None  # such as the country or the device
    explore: float  # from 0, the model's best guess, to 1, which is the default
    only_seen: bool
    seen_types: Sequence[str] | None  # the types that count as having had an item; by default, all
    ranker: Literal["model", "trending", "newest", "external"]
    now: float | None  # for `expires_at` and items dated ahead; by default the stream's time and the wall clock's


class Reason(Struct, frozen=True):
    """Why an item is in a list."""

    signals: dict[str, float]  # how far each signal lifts the score above the average candidate's
    because_of: list[str]  # ids of the history items that lead to it, strongest first
    topic_words: list[str]  # words that it shares with the user's latest items
    main: str = ""  # the strongest reason, in plain words


class Ranking(Struct, frozen=True):
    """A list, best first."""

    item_ids: list[str]
    scores: list[float]
    personalized: bool
    cursor: str | None  # asks for the next page; None on the last
    reasons: list[Reason] | None = None
    scenario: str | None = None
    variant: str | None = None
    tag: str | None = None  # in an A/B test, the end of the list's `recommendation_id`; see `scenarios.tags.tagged`
