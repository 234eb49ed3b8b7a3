"""Decides which events share a request, and when it is sent."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from coawilda.datasets.stream import StreamEvent
from coawilda.events import Interaction, Item

GROUP_EVENTS = 1_000
EXACT_ITEMS = 500  # the last ones, which never overtake an interaction
LOOSE_GROUPS = 250  # about how many groups the items before those may cause
LONGEST_WAIT = 60.0  # seconds; one stray date must not stall a replay for years


@dataclass
class Group:
    """Sent as two requests, the items first."""

    items: list[Item] = field(default_factory=list)
    interactions: list[Interaction] = field(default_factory=list)
    early_items: int = 0  # those that overtake an interaction

    def __len__(self) -> int:
        return len(self.items) + len(self.interactions)

    def add(self, event: StreamEvent) -> None:
        if isinstance(event, Interaction):
            self.interactions.append(event)
        else:
            self.items.append(event)
            self.early_items += bool(self.interactions)


class Pace:
    """Stream time at `speed` times the clock's. A replay that falls behind catches up."""

    def __init__(
        self,
        speed: float,
        *,
        from_first_interaction: bool,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._speed = speed
        self._awaits_interaction = from_first_interaction  # a catalogue can be decades older than the log
        self._clock, self._sleep = clock, sleep
        self._time: float | None = None
        self._due = -float("inf")

    def is_due(self, event: StreamEvent) -> bool:
        """Moves on to the next event."""
        self._awaits_interaction &= isinstance(event, Item)
        if self._awaits_interaction or event.timestamp is None:
            return True
        if self._time is None:
            self._due = self._clock()
        else:
            self._due += min((event.timestamp - self._time) / self._speed, LONGEST_WAIT)
        self._time = event.timestamp
        return self._due <= self._clock()

    def wait(self) -> None:
        self._sleep(max(self._due - self._clock(), 0))


def grouped(events: Iterable[StreamEvent], items: int, *, exact: bool, pace: Pace | None = None) -> Iterator[Group]:
    """Groups of events, each given when it is due. `items` is how many of them are items.

    Exact order takes two requests for every item that comes between interactions. Posting items early saves those,
    but teaches the model that readers ignore new items. It relearns quickly, so the end of the stream stays exact.
    """
    loose_items = 0 if exact else items - EXACT_ITEMS
    early_items = loose_items // LOOSE_GROUPS
    group = Group()
    for event in events:
        must_wait = pace is not None and not pace.is_due(event)
        overtakes = False
        if isinstance(event, Item):
            overtakes = bool(group.interactions) and (loose_items <= 0 or group.early_items >= early_items)
            loose_items -= 1
        if group and (must_wait or overtakes or len(group) >= GROUP_EVENTS):
            yield group
            group = Group()
        if pace and must_wait:
            pace.wait()
        group.add(event)
    if group:
        yield group
