"""A snapshot is a saved recommender in checksummed chunks, and a manifest that gives its place in the log."""

import io
import time
from collections.abc import Mapping
from typing import Any, BinaryIO, cast
from zlib import crc32

from msgspec import msgpack

from coawilda.errors import SnapshotError
from coawilda.recommender import Recommender
from coawilda_app.engine.entries import Versioned
from coawilda_app.engine.state import ReplicaState
from coawilda_app.store.base import CHUNK_BYTES, FORMAT, Mark, Store, StoreError, check_format, snapshot_name


class Manifest(Versioned):
    """What the store keeps about a snapshot besides its chunks. `writers` and `erased_at` are `ReplicaState`'s."""

    name: str
    created: float
    size: int
    checksums: list[int]
    mark: Mark
    writers: list[tuple[bytes, int]]
    erased_at: int

    def encode(self) -> bytes:
        body = msgpack.encode(self)
        return _checksum(body) + body


def intact_manifests(stored: Mapping[str, bytes]) -> list[Manifest]:
    """Newest first."""
    bodies = [data[4:] for data in stored.values() if data[4:] and data[:4] == _checksum(data[4:])]
    for body in bodies:
        check_format(msgpack.decode(body, type=Versioned).version, "a snapshot")
    manifests = (msgpack.decode(body, type=Manifest) for body in bodies)
    return sorted(manifests, key=lambda manifest: manifest.name, reverse=True)


class Draft:
    """A snapshot on its way to the store, one chunk in memory at a time.

    It notes where `state` stands when it is created. Save that state's recommender to `file`, then call `finish`.
    """

    def __init__(self, store: Store, state: ReplicaState) -> None:
        self.began = time.monotonic()
        self._name = snapshot_name(state.mark.position)
        self._place = state.mark, list(state.writers.items()), state.erased_at
        self._chunks = _ChunkWriter(store, self._name)
        self.file = cast(BinaryIO, self._chunks)

    def finish(self) -> Manifest:
        self._chunks.send()
        return Manifest(FORMAT, self._name, time.time(), self._chunks.size, self._chunks.checksums, *self._place)


def write_draft(store: Store, state: ReplicaState) -> Manifest:
    draft = Draft(store, state)
    state.recommender.save(draft.file)
    return draft.finish()


def load_snapshot(store: Store, manifest: Manifest) -> ReplicaState:
    chunks = _ChunkReader(store, manifest)
    try:
        recommender = Recommender.load(io.BufferedReader(chunks))
    except SnapshotError as error:
        # A store that is down says nothing against the snapshot.
        raise chunks.outage or error from None
    return ReplicaState(recommender, manifest.mark, dict(manifest.writers), manifest.erased_at)


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(4)


class _ChunkWriter(io.RawIOBase):
    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._chunk = bytearray()
        self._failure: StoreError | None = None
        self.size = 0
        self.checksums: list[int] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        if not self._chunk and len(whole) == CHUNK_BYTES:  # copying it would keep the GIL from requests
            self._send(whole)
            return len(whole)
        while rest:
            room = CHUNK_BYTES - len(self._chunk)
            self._chunk += rest[:room]
            rest = rest[room:]
            if len(self._chunk) == CHUNK_BYTES:
                self.send()
        return len(whole)

    def send(self) -> None:
        chunk, self._chunk = self._chunk, bytearray()
        self._send(memoryview(chunk))

    def _send(self, chunk: memoryview) -> None:
        if self._failure:  # closing the archive writes once more, and must not wait for a dead store again
            raise self._failure
        try:
            self._store.write_chunk(self._name, len(self.checksums), chunk)
        except StoreError as error:
            self._failure = error
            raise
        self.checksums.append(crc32(chunk))
        self.size += len(chunk)


class _ChunkReader(io.RawIOBase):
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store, self._manifest = store, manifest
        self._offset = 0
        self._index, self._chunk = -1, b""
        self.outage: StoreError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = max(0, offset + (0, self._offset, self._manifest.size)[whence])
        return self._offset

    def readinto(self, buffer: Any) -> int:
        if self._offset >= self._manifest.size:
            return 0
        index, start = divmod(self._offset, CHUNK_BYTES)
        if index != self._index:
            self._chunk, self._index = self._fetch(index), index
        piece = memoryview(self._chunk)[start : start + len(buffer)]
        buffer[: len(piece)] = piece
        self._offset += len(piece)
        return len(piece)

    def _fetch(self, index: int) -> bytes:
        try:
            chunk = self._store.read_chunk(self._manifest.name, index)
        except StoreError as error:
            self.outage = error
            raise
        if crc32(chunk) != self._manifest.checksums[index]:
            raise SnapshotError(f"chunk {index} is missing, cut short or corrupt")
        return chunk
