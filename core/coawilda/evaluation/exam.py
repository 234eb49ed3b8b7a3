"""The events to be scored. They follow from the stream alone, so every model sits the same exam."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice

import numpy as np

from coawilda.config import Config
from coawilda.data.feedback import Feedback
from coawilda.datasets.stream import Stream
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.stopwatch import Stopwatch
from coawilda.events import Interaction
from coawilda.kernels.arrays import Array

QUESTION = np.dtype(
    [
        ("place", np.int64),  # among all events, from 0
        ("position", np.int64),  # among interactions, from 0
        ("time", np.float64),  # NaN if undated
        ("user", np.int32),  # indexes `Exam.user_ids`
        ("item", np.int32),
        ("new_user", np.bool_),  # their first feedback
        ("new_item", np.bool_),  # the first feedback on it, from anyone
    ]
)
_CHUNK = 1 << 17


@dataclass(frozen=True, eq=False)
class Exam:
    questions: Array
    validation: Array  # questions that are all put at once, before the event at `validation_place`
    validation_place: int
    user_ids: list[str]
    item_ids: list[str]
    events: int  # up to the protocol's end
    interactions: int
    seconds: float  # of CPU, spent on choosing


def set_exam(stream: Stream, protocol: Protocol, weights: Mapping[str, float]) -> Exam:
    """A question is a positive interaction with an item that its user has neither liked nor disliked before."""
    start, end = _count(protocol.start, stream), _count(protocol.end, stream)
    first = start if protocol.validate_from is None else _count(protocol.validate_from, stream)
    novelty, stopwatch = _Novelty(weights), Stopwatch()
    tested, validated = _Thinned(protocol.every), _Thinned(protocol.every)
    events, place, position, validation_place = iter(stream), 0, 0, 0
    while position < end and (chunk := list(islice(events, _CHUNK))):
        with stopwatch:
            places = [index for index, event in enumerate(chunk) if isinstance(event, Interaction)][: end - position]
            fresh = novelty.questions([chunk[index] for index in places])  # type: ignore[misc]
            fresh["place"] = np.array(places, np.int64)[fresh["position"]] + place
            fresh["position"] += position
            tested.add(fresh[fresh["position"] >= start])
            validated.add(fresh[(fresh["position"] >= first) & (fresh["position"] < start)])
            if position <= first < position + len(places):
                validation_place = place + places[first - position]
            position += len(places)
            place += len(chunk) if position < end else places[-1] + 1
    return Exam(
        questions=tested.joined(),
        validation=validated.joined(),
        validation_place=validation_place,
        user_ids=list(novelty.users),
        item_ids=list(novelty.items),
        events=place,
        interactions=position,
        seconds=stopwatch.seconds,
    )


def _count(share: float, stream: Stream) -> int:
    return int(Fraction(str(share)) * stream.interactions)  # as floats, 0.29 * 100 falls short of 29


class _Novelty:
    """Remembers who has had what, in 8 bytes a pair."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.users: defaultdict[str, int] = defaultdict(count().__next__)
        self.items: defaultdict[str, int] = defaultdict(count().__next__)
        self._feedback = Feedback(Config(feedback=dict(weights)))
        self._pairs = np.array([np.iinfo(np.int64).max])  # sorted; the sentinel keeps every search within bounds

    def questions(self, interactions: list[Interaction]) -> Array:
        """Their `position` counts from the first of these interactions."""
        types = [event.type for event in interactions]
        codes = {name: self._feedback.code(name, None) for name in set(types)}
        weights = self._feedback.table["weight"][np.array([codes[name] for name in types], np.intp)]
        felt = np.flatnonzero(weights)
        events = [interactions[index] for index in felt.tolist()]
        rows = np.zeros(len(events), QUESTION)
        rows["position"] = felt
        rows["time"] = np.array([event.timestamp for event in events], np.float64)
        rows["user"], rows["new_user"] = _encode([event.user_id for event in events], self.users)
        rows["item"], rows["new_item"] = _encode([event.item_id for event in events], self.items)

        pairs, firsts = np.unique(rows["user"].astype(np.int64) << 32 | rows["item"], return_index=True)
        slots = self._pairs.searchsorted(pairs)
        unknown = self._pairs[slots] != pairs
        self._pairs = np.insert(self._pairs, slots[unknown], pairs[unknown])
        firsts = np.sort(firsts[unknown])
        return rows.take(firsts[weights[felt[firsts]] > 0])


def _encode(ids: list[str], codes: defaultdict[str, int]) -> tuple[Array, Array]:
    """Each id's code, and whether this is its first use: codes rise by one, so a first use sets a record."""
    highest = len(codes) - 1
    encoded = np.array([highest, *map(codes.__getitem__, ids)])
    return encoded[1:], np.diff(np.maximum.accumulate(encoded)) > 0


class _Thinned:
    """Keeps one in `every` of the questions that it is given, beginning with the first."""

    def __init__(self, every: int) -> None:
        self._every, self._given = every, 0
        self._kept = [np.zeros(0, QUESTION)]

    def add(self, questions: Array) -> None:
        self._kept.append(questions[-self._given % self._every :: self._every].copy())
        self._given += len(questions)

    def joined(self) -> Array:
        return np.concatenate(self._kept)
