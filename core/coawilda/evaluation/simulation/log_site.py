"""A site built from a log: its items, its visitors, and what each of them really wanted."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.evaluation.feedback import Weigher, item_ids_of
from coawilda.evaluation.simulation.site import Site, Visit
from coawilda.events import Interaction, Item

_WANTED = 0.7  # the attraction of an item to a user, at the moment when they liked it in the log


class Demand(NamedTuple):
    """The latest likings of a log. Time is counted in likings, so it serves an undated log too."""

    stream: Stream
    visits: dict[int, int]  # the moment of each, by its place among the events
    wanted: dict[tuple[str, str], int]  # the moment of each, by user and item
    half_life: float  # how long an item stays wanted, either side of that moment


def demand_of(stream: Stream, weigh: Weigher, visits: int) -> Demand:
    """At most `visits` likings, and at most the later half. Each is of a known item that is new to its user."""
    appeared: dict[str, int] = {}
    had: set[tuple[str, str]] = set()
    likings: list[tuple[int, tuple[str, str]]] = []
    for place, event in enumerate(stream):
        if isinstance(event, Interaction) and (weight := weigh(event)):
            pair = event.user_id, event.item_id
            # The event that reveals an item is left out. It would make "the newest item" a sure hit.
            if weight > 0 and pair not in had and event.item_id in appeared:
                likings.append((place, pair))
            had.add(pair)
        for item_id in item_ids_of(event):
            appeared.setdefault(item_id, len(likings))
    latest = list(enumerate(likings))[max(len(likings) // 2, len(likings) - visits) :]
    if not latest:
        raise InputError("there is nothing to simulate: no user likes an item that was published or seen before")
    return Demand(
        stream,
        {place: moment for moment, (place, _) in latest},
        {pair: moment for moment, (_, pair) in latest},
        max(median(moment - appeared[item_id] for moment, (_, (_, item_id)) in latest), 1),
    )


class LogSite(Site):
    """The earlier part of the log is history. After that, each liking becomes a visit by its user.

    A visitor is drawn only to what they liked in that later part, most of all near the moment when they did.
    """

    def __init__(self, demand: Demand, seed: int = 0) -> None:
        super().__init__(seed)
        self._demand, self._moment = demand, 0

    def attraction(self, user_id: str, item_id: str) -> float:
        if (moment := self._demand.wanted.get((user_id, item_id))) is None:
            return 0.0
        return _WANTED * 2 ** (-abs(moment - self._moment) / self._demand.half_life)

    def script(self) -> Iterator[Item | Interaction | Visit]:
        visits, known = self._demand.visits, set[str]()
        launch = min(visits)
        for place, event in enumerate(self._demand.stream):
            if isinstance(event, Item) or place < launch:
                yield event
            elif place in visits:
                self._moment = visits[place]
                yield Visit(event.user_id, event.timestamp)
            else:
                yield from (Item(new, timestamp=event.timestamp) for new in item_ids_of(event) if new not in known)
            known.update(item_ids_of(event))
