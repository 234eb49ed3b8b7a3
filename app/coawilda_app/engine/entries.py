"""Log entries, stored as MessagePack maps. A released field name never changes."""

import os
import time
from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, ValidationError, msgpack

from coawilda.config import Config
from coawilda.events import Event, InteractionDeletion, ItemDeletion, UserDeletion, UserMerge
from coawilda_app.store.base import FORMAT, check_format

_ERASURES = frozenset({UserDeletion, UserMerge, InteractionDeletion})


class Versioned(Struct):
    version: int


class _Entry(Versioned, tag_field="kind"):
    # These two are the batch id. An append that is sent twice has the same id both times.
    writer: bytes
    number: int
    received: float


class Writes(_Entry, tag="writes"):
    """The events of the requests that shared one commit."""

    writes: Sequence[Sequence[Event]]


class Configuration(_Entry, tag="configuration"):
    """Every model setting, as JSON. The log's first entry is one of these."""

    config: str


type Entry = Writes | Configuration
_decoder: msgpack.Decoder[Entry] = msgpack.Decoder(Entry)


class EntryEncoder:
    """Encodes one process's entries, each stamped with the format, a batch id and the time of receipt."""

    def __init__(self) -> None:
        self._writer = os.urandom(8)
        self._number = 0

    def writes(self, writes: Sequence[Sequence[Event]], encoded: Sequence[Raw]) -> tuple[Writes, bytes]:
        stamp = self._stamp()
        already_encoded: Any = encoded
        return Writes(*stamp, writes), msgpack.encode(Writes(*stamp, already_encoded))

    def configuration(self, config: Config) -> tuple[Configuration, bytes]:
        entry = Configuration(*self._stamp(), config.model_dump_json())
        return entry, msgpack.encode(entry)

    def _stamp(self) -> tuple[int, bytes, int, float]:
        self._number += 1
        return FORMAT, self._writer, self._number, time.time()


def decode_entry(payload: bytes) -> Entry:
    try:
        entry = _decoder.decode(payload)
    except ValidationError:
        check_format(msgpack.decode(payload, type=Versioned).version, "an entry of the log")
        raise
    check_format(entry.version, "an entry of the log")
    return entry


def erases(events: Sequence[Event]) -> bool:
    """Whether any of the events removes personal data, whose bytes must then leave the store too."""
    return not _ERASURES.isdisjoint(map(type, events))


def frees_room(events: Sequence[Event]) -> bool:
    """Whether all the events are deletions, which even a full store takes."""
    return set(map(type, events)) <= _ERASURES | {ItemDeletion}
