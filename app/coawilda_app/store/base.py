"""What every store offers."""

import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from hashlib import sha1
from typing import NamedTuple

from coawilda.errors import NewerFormatError

# Of tables and keys, log entries and manifests alike. Format 2 added kinds and fields of events, and split SQLite's
# log into segments. Format 1 is a subset of it, so it is read as it is.
FORMAT = 2

CHUNK_BYTES = (1 << 20) - 64  # with Redis's header it still fits a 1 MiB allocation
PAGE_RECORDS = 512
PAGE_BYTES = 4 << 20


class StoreError(OSError):
    """The store did not do, or did not confirm, what was asked. The message holds no secret."""


class Mark(NamedTuple):
    """A position in a log, with the chained checksum there. Two logs with equal marks are equal up to them."""

    log: str  # the checksum of the first entry, which tells one log from any other
    position: int  # counts entries, with no gaps
    checksum: str


class Record(NamedTuple):
    position: int
    checksum: str
    payload: bytes


class Page(NamedTuple):
    head: Mark | None  # None if there is no log
    records: list[Record]


def digest(payload: bytes) -> str:
    """SHA-1 is the one hash that Redis's scripts have. It guards against accidents only."""
    return sha1(payload, usedforsecurity=False).hexdigest()


def chain(previous: str, payload_digest: str) -> str:
    """An entry's checksum, given that of the entry before it."""
    return digest((previous + payload_digest).encode())[:16]


def first_mark(payload: bytes) -> Mark:
    checksum = chain("", digest(payload))
    return Mark(checksum, 1, checksum)


def snapshot_name(position: int) -> str:
    """Names sort by position, then by time."""
    return f"{position:012}-{time.time_ns() // 1000:016}"


def check_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise NewerFormatError(f"{what} has format {version}, and this release reads up to {FORMAT}: upgrade coawilda")


class Store(ABC):
    """A connection to an append-only log and its snapshots, which many processes may share.

    Methods block and raise StoreError. They may be called from any thread, one at a time.
    """

    kind: str

    def check_durability(self) -> None:  # noqa: B027
        """Refuse a store whose own settings would lose acknowledged writes. Call it before writing."""

    @abstractmethod
    def is_blank(self) -> bool:
        """Whether there is neither a log nor the remains of one."""

    @abstractmethod
    def begin(self, payload: bytes) -> None:
        """Start the log with this entry, unless there is a log. Refuses if it finds the remains of one."""

    @abstractmethod
    def append(self, payload: bytes, known: Mark, erases: bool = False) -> Mark | None:
        """Add an entry durably at the head. Does nothing and returns None if the log no longer holds `known`.

        `erases` says that no byte of this entry or of an earlier one may outlive a trim through it.
        """

    @abstractmethod
    def read(self, after: int) -> Page:
        """The head, and a page of the entries that are still kept past a position, as of one moment."""

    def head(self) -> Mark | None:
        return self.read(after=2**53).head

    def has_gaps(self) -> bool:
        """Whether another client of a shared store has removed entries."""
        return False

    @abstractmethod
    def room(self) -> int | None:
        """Free bytes, if there is a known limit."""

    @abstractmethod
    def manifests(self) -> dict[str, bytes]:
        """The published snapshots, by name. A manifest is empty if its snapshot is known to be missing."""

    @abstractmethod
    def read_chunk(self, name: str, index: int) -> bytes:
        """A piece of a snapshot, or nothing if it is missing."""

    @abstractmethod
    def read_note(self, name: str) -> bytes | None:
        """A small value that is kept beside the log, and is no part of it."""

    @abstractmethod
    def write_note(self, name: str, data: bytes) -> None:
        """The last writer wins."""

    def bid(self, position: int) -> bool:
        """Offer to restore a lost log up to a position. False if another offer of the last seconds goes further."""
        return True

    @abstractmethod
    def lease(self) -> AbstractContextManager[bool]:
        """Try to become the one writer of snapshots. The methods below need the lease; drafts end with it."""

    @abstractmethod
    def write_chunk(self, name: str, index: int, data: bytes | memoryview) -> None:
        """Add to a draft. Chunks come in order, and all but the last have CHUNK_BYTES."""

    @abstractmethod
    def publish(self, name: str, manifest: bytes, mark: Mark, keep: str | None, trim_through: int) -> None:
        """At once: publish the draft made at `mark`, drop every other snapshot but `keep`, and trim the log."""

    @abstractmethod
    def replace(self, name: str, manifest: bytes, mark: Mark, expected: Mark | None) -> None:
        """At once: drop everything, and go on from the draft made at `mark`. The head must be `expected`."""

    @abstractmethod
    def purge(self) -> None:
        """Erase the bytes of dropped snapshots and trimmed entries, in steps so short that appends hardly wait."""

    @abstractmethod
    def close(self) -> None: ...
