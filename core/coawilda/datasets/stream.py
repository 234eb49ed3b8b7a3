"""A data set as events in time order."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import islice
from typing import Self, Unpack

from msgspec import structs

from coawilda.data.messages import counted
from coawilda.datasets.options import ReadOptions
from coawilda.events import Interaction, Item
lazy from coawilda.datasets.reader import read_stream  # DuckDB is slow to import

type StreamEvent = Item | Interaction

BATCH_SIZE = 4096


@dataclass(eq=False)
class Stream:
    """Items and interactions in time order: items first on ties, and otherwise as they were given.

    Undated items come before everything else, and undated interactions after. It can be iterated any number of times.

    >>> stream = Stream.from_events([Interaction("ann", "a", timestamp=5), Item("a", timestamp=5)])
    >>> [type(event).__name__ for event in stream]
    ['Item', 'Interaction']
    """

    events: Callable[[], Iterable[StreamEvent]]  # starts a new pass, already in order
    _: KW_ONLY
    items: int
    interactions: int
    notes: Sequence[str] = ()
    catalogue_fields: Collection[str] = ()  # those that a file of items has columns for, as `text`, `attributes.price`
    skipped: bool = False  # whether that file has rows that name an item but could not be read

    @classmethod
    def from_events(cls, events: Iterable[StreamEvent], notes: Iterable[str] = ()) -> Self:
        """Sorts the events, and keeps them in memory."""
        ordered = sorted(events, key=lambda event: (place_in_time(event), isinstance(event, Interaction)))
        items = sum(isinstance(event, Item) for event in ordered)
        return cls(lambda: ordered, items=items, interactions=len(ordered) - items, notes=list(notes))

    @staticmethod
    def from_frames(interactions: object, items: object = None, **options: Unpack[ReadOptions]) -> Stream:
        """Reads pandas, Polars or Arrow frames by the same rules as files."""

        return read_stream(interactions=interactions, items=items, **options)

    def with_rating_scale(self, scale: tuple[float, float]) -> Self:
        """The reader's ratings run from 1 to 5. This maps them onto another `Config.rating_scale`."""

        def moved(event: StreamEvent) -> StreamEvent:
            if isinstance(event, Item) or event.rating is None:
                return event
            return structs.replace(event, rating=round(scale[0] + (event.rating - 1) / 4 * (scale[1] - scale[0]), 3))

        return self if scale == (1, 5) else replace(self, events=lambda: map(moved, self))

    def __iter__(self) -> Iterator[StreamEvent]:
        return iter(self.events())

    def batches(self) -> Iterator[list[StreamEvent]]:
        """One pass over the events, a few thousand at a time."""
        events = iter(self)
        while batch := list(islice(events, BATCH_SIZE)):
            yield batch

    def describe(self) -> str:
        """What was understood and what was skipped, for a person to read."""
        totals = f"{counted(self.items, 'item')} and {counted(self.interactions, 'interaction')}"
        return "\n".join([*self.notes, totals])


def place_in_time(event: StreamEvent) -> float:
    """The time by which an event is ordered."""
    if event.timestamp is not None:
        return event.timestamp
    return -math.inf if isinstance(event, Item) else math.inf
