"""What the service answers. Fields that a later release adds are ignored."""

from typing import Any

from msgspec import Struct

from coawilda.events import Attribute, Scenario
from coawilda.pipeline.lists import Reason
from coawilda.topics.episodes import Episode, Status, Topic


class Receipt(Struct, frozen=True):
    """The outcome of a write. Receipts add up."""

    accepted: int = 0
    duplicates: int = 0
    position: int = 0  # pass it as `after`, and a read on any replica reflects the write
    # Accepted rows that may instead have been stored before this call. It is 0 unless a reply was lost and the retry
    # found all of a batch's rows, with your own event ids, already there. Either way each is stored once.
    unsure: int = 0

    def __add__(self, other: Receipt) -> Receipt:
        return Receipt(
            self.accepted + other.accepted,
            self.duplicates + other.duplicates,
            max(self.position, other.position),
            self.unsure + other.unsure,
        )


class ListedItem(Struct, frozen=True):
    """`explanation` comes with `explain=True`, and the other optional fields with `metadata=True`."""

    item_id: str
    score: float
    title: str | None = None
    categories: tuple[str, ...] | None = None
    metadata: dict[str, Any] | None = None
    attributes: dict[str, Attribute] | None = None
    explanation: Reason | None = None


class ItemList(Struct, frozen=True):
    """Best first."""

    items: list[ListedItem]
    recommendation_id: str  # send it with an interaction that this list led to
    cursor: str | None  # asks for the next page; None on the last
    variant: str | None = None  # in an A/B test

    @property
    def item_ids(self) -> list[str]:
        return [item.item_id for item in self.items]


class Recommendations(ItemList, frozen=True, kw_only=True):
    user_id: str | None
    personalized: bool


class RecommendationBatch(Struct, frozen=True):
    lists: list[Recommendations]


class ItemPage(Struct, frozen=True):
    items: list[dict[str, Any]]
    cursor: str | None


class UserPage(Struct, frozen=True):
    users: list[str]
    cursor: str | None


class PastInteraction(Struct, frozen=True):
    item_id: str
    timestamp: float | None
    type: str
    rating: float | None = None


class ShownItem(Struct, frozen=True):
    item_id: str
    times_shown: int
    last_shown: float


class UserExport(Struct, frozen=True):
    user_id: str
    interactions: list[PastInteraction]  # oldest first
    seen: list[str]
    exposure: list[ShownItem]


class Scenarios(Struct, frozen=True):
    scenarios: list[Scenario]


class TypeStats(Struct, frozen=True):
    weight: float
    events: int


class Stats(Struct, frozen=True):
    items: int
    users: int
    interactions: int  # all that were ever accepted
    impressions: int
    unknown_item_events: int  # on ids that are not in the catalogue
    unknown_item_share: float
    types: dict[str, TypeStats]  # each type of interaction that was met
    rating_scale: tuple[float, float]
    max_event_ids: int


class Drift(Struct, frozen=True):
    events: list[Episode]  # oldest first
    titles: dict[str, str]  # of the episodes' example items, by id
    text: Status
    behaviour: dict[str, Any]


class Topics(Struct, frozen=True):
    topics: list[Topic]
