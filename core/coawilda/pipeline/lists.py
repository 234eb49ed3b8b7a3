"""What a caller asks of a list, and what comes back."""

from collections.abc import Sequence
from typing import TypedDict

from msgspec import Struct


class ListOptions(TypedDict, total=False):
    """Options that every kind of list takes."""

    category: Sequence[str]  # keep items in any of these
    exclude_category: Sequence[str]
    exclude: Sequence[str]  # item ids
    include_seen: bool
    diversity: float  # from 0, the best items, to 1, the least alike
    explain: bool
    cursor: str | None  # from the page before
    now: float | None  # the time that `expires_at` is compared with; by default the stream's


class Reason(Struct, frozen=True):
    """Why an item is in a list."""

    signals: dict[str, float]  # how far each signal lifts the score above the average candidate's
    because_of: list[str]  # ids of the history items that lead to it, strongest first
    topic_words: list[str]


class Ranking(Struct, frozen=True):
    """A list, best first."""

    item_ids: list[str]
    scores: list[float]
    personalized: bool
    cursor: str | None  # asks for the next page; None on the last
    reasons: list[Reason] | None = None
