"""A data set as events in time order."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Self, TypeAlias, Unpack

from coawilda.datasets.options import ReadOptions
from coawilda.events import Interaction, Item

StreamEvent: TypeAlias = Item | Interaction

BATCH_SIZE = 4096


class Stream:
    """Items and interactions in time order: items first on ties, and otherwise as they were given.

    Undated items come before everything else, and undated interactions after. It can be iterated any number of times.

    >>> stream = Stream.from_events([Interaction("ann", "a", timestamp=5), Item("a", timestamp=5)])
    >>> [type(event).__name__ for event in stream]
    ['Item', 'Interaction']
    """

    def __init__(
        self, events: Callable[[], Iterable[StreamEvent]], *, items: int, interactions: int, notes: Iterable[str] = ()
    ) -> None:
        """`events` starts a new pass, already in order, each time it is called."""
        self._events = events
        self._notes = list(notes)
        self.items = items
        self.interactions = interactions

    @classmethod
    def from_events(cls, events: Iterable[StreamEvent], notes: Iterable[str] = ()) -> Self:
        """Sorts the events, and keeps them in memory."""
        ordered = sorted(events, key=lambda event: (place_in_time(event), isinstance(event, Interaction)))
        items = sum(isinstance(event, Item) for event in ordered)
        return cls(lambda: ordered, items=items, interactions=len(ordered) - items, notes=notes)

    @staticmethod
    def from_frames(interactions: object, items: object = None, **options: Unpack[ReadOptions]) -> "Stream":
        """Reads pandas, Polars or Arrow frames by the same rules as files."""
        from coawilda.datasets.reader import read_stream  # which imports this module

        return read_stream(interactions=interactions, items=items, **options)

    def __iter__(self) -> Iterator[StreamEvent]:
        return iter(self._events())

    def batches(self) -> Iterator[list[StreamEvent]]:
        """One pass over the events, a few thousand at a time."""
        events = iter(self)
        while batch := list(islice(events, BATCH_SIZE)):
            yield batch

    def describe(self) -> str:
        """What was understood and what was skipped, for a person to read."""
        return "\n".join([*self._notes, f"{self.items:,} items and {self.interactions:,} interactions"])


def place_in_time(event: StreamEvent) -> float:
    """The time by which an event is ordered."""
    if event.timestamp is not None:
        return event.timestamp
    return -math.inf if isinstance(event, Item) else math.inf
