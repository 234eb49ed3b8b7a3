"""The events to be scored. They follow from the stream alone, so every model is tested on the same ones."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from coawilda.config import Config
from coawilda.datasets.stream import Stream
from coawilda.evaluation.feedback import Weigher, is_impression, weigher
from coawilda.evaluation.protocol import Protocol, count_of
from coawilda.evaluation.slates import Slate, find_slates
from coawilda.evaluation.stopwatch import Stopwatch
from coawilda.events import Interaction
from coawilda.kernels.arrays import Array

TEST_EVENT = np.dtype(
    [
        ("place", np.int64),  # among all events, from 0
        ("position", np.int64),  # among interactions, from 0
        ("time", np.float64),  # NaN if undated
        ("user", np.int32),  # indexes `ScoredEvents.user_ids`
        ("item", np.int32),
        ("new_user", np.bool_),  # their first feedback
        ("new_item", np.bool_),  # the first feedback on it, from anyone
    ]
)
_CHUNK = 1 << 17


@dataclass(frozen=True, eq=False)
class ScoredEvents:
    """The test set of a pass over a stream."""

    tests: Array  # of TEST_EVENT
    slates: list[Slate]
    validation: Array  # events that are all ranked at once, before the event at `validation_place`
    validation_place: int
    user_ids: list[str]
    item_ids: list[str]
    events: int  # up to the protocol's end
    interactions: int
    seconds: float  # of CPU, spent on choosing


def select_events(stream: Stream, protocol: Protocol, config: Config) -> ScoredEvents:
    """A test event is a positive interaction with an item that its user has neither liked nor disliked before."""
    start, end = count_of(protocol.start, stream), count_of(protocol.end, stream)
    first = start if protocol.validate_from is None else count_of(protocol.validate_from, stream)
    weigh = weigher(config)
    novelty, stopwatch = _Novelty(weigh), Stopwatch()
    tested, validated = _Thinned(protocol.every), _Thinned(protocol.every)
    events, place, position, validation_place, start_place = iter(stream), 0, 0, 0, 0
    while position < end and (chunk := list(islice(events, _CHUNK))):
        with stopwatch:
            places = [index for index, event in enumerate(chunk) if isinstance(event, Interaction)][: end - position]
            fresh = novelty.first_likings([chunk[index] for index in places])  # type: ignore[misc]
            fresh["place"] = np.array(places, np.int64)[fresh["position"]] + place
            fresh["position"] += position
            tested.add(fresh[fresh["position"] >= start])
            validated.add(fresh[(fresh["position"] >= first) & (fresh["position"] < start)])
            if position <= first < position + len(places):
                validation_place = place + places[first - position]
            if position <= start < position + len(places):
                start_place = place + places[start - position]
            position += len(places)
            place += len(chunk) if position < end else places[-1] + 1
    slates = (
        find_slates(islice(stream, place), start_place, weigh) if protocol.slates and novelty.has_impressions else []
    )
    return ScoredEvents(
        tests=tested.joined(),
        slates=slates[:: protocol.every],
        validation=validated.joined(),
        validation_place=validation_place,
        user_ids=list(novelty.users),
        item_ids=list(novelty.items),
        events=place,
        interactions=position,
        seconds=stopwatch.seconds,
    )


class _Novelty:
    """Remembers who has had what, in 8 bytes a pair."""

    def __init__(self, weigh: Weigher) -> None:
        self.users: defaultdict[str, int] = defaultdict(count().__next__)
        self.items: defaultdict[str, int] = defaultdict(count().__next__)
        self.has_impressions = False
        self._weigh = weigh
        self._pairs = np.array([np.iinfo(np.int64).max])  # sorted; the sentinel keeps every search within bounds

    def first_likings(self, interactions: list[Interaction]) -> Array:
        """Their `position` counts from the first of these interactions."""
        self.has_impressions |= any(map(is_impression, {event.type for event in interactions}))
        weights = np.fromiter(map(self._weigh, interactions), np.float64, len(interactions))
        felt = np.flatnonzero(weights)
        events = [interactions[index] for index in felt.tolist()]
        rows = np.zeros(len(events), TEST_EVENT)
        rows["position"] = felt
        rows["time"] = np.array([event.timestamp for event in events], np.float64)
        rows["user"], rows["new_user"] = _encode([event.user_id for event in events], self.users)
        rows["item"], rows["new_item"] = _encode([event.item_id for event in events], self.items)

        pairs, firsts = np.unique(rows["user"].astype(np.int64) << 32 | rows["item"], return_index=True)
        slots = self._pairs.searchsorted(pairs)
        unknown = self._pairs[slots] != pairs
        self._pairs = np.insert(self._pairs, slots[unknown], pairs[unknown])
        firsts = np.sort(firsts[unknown])
        liked: Array = firsts[weights[felt[firsts]] > 0]
        return rows[liked]


def _encode(ids: list[str], codes: defaultdict[str, int]) -> tuple[Array, Array]:
    """Each id's code, and whether this is its first use: codes rise by one, so a first use sets a record."""
    highest = len(codes) - 1
    encoded = np.array([highest, *map(codes.__getitem__, ids)])
    return encoded[1:], np.diff(np.maximum.accumulate(encoded)) > 0


class _Thinned:
    """Keeps one in `every` of the events that it is given, beginning with the first."""

    def __init__(self, every: int) -> None:
        self._every, self._given = every, 0
        self._kept = [np.zeros(0, TEST_EVENT)]

    def add(self, events: Array) -> None:
        self._kept.append(events[-self._given % self._every :: self._every].copy())
        self._given += len(events)

    def joined(self) -> Array:
        return np.concatenate(self._kept)
