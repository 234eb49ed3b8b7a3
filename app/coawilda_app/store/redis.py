"""The shared store: a Redis Stream, and snapshots in chunks behind a pointer that switches last."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from redis import Redis
from redis.exceptions import BusyLoadingError, MovedError, OutOfMemoryError, RedisClusterException, RedisError

from coawilda_app.store import redis_scripts as scripts
from coawilda_app.store.base import Mark, Page, Record, Store, StoreError, check_format, digest, first_mark
from coawilda_app.store.redis_address import RedisAddress
from coawilda_app.store.redis_checks import check_server, require_persistence
from coawilda_app.store.redis_replication import Replication, info
from coawilda_app.store.settings import StoreSettings

_LEASE_MS = 15_000  # renewed with each chunk

# A trim only flags the entries of a Stream node that is still in use, and their bytes stay.
# An entry larger than stream-node-max-bytes has a node to itself, so a trim through it frees all up to it.
_NODE_PADDING = bytes(4096)


class RedisStore(Store):
    """A store in Redis, under one key prefix."""

    kind = "redis"

    def __init__(self, url: str, settings: StoreSettings) -> None:
        self._address = RedisAddress(url, settings)
        self._prefix = f"{{{settings.redis_prefix}}}:"  # the braces put every key in one Cluster slot
        self._keys = [self._prefix + key for key in scripts.KEYS]
        self._client: Redis | None = None
        self._settings = settings
        self._replication: Replication  # of the server that `_client` is connected to
        self._next_check = 0.0
        self._token = ""
        self._drafts: dict[str, int] = {}  # chunks written under the lease
        with self._connected() as client:
            _wait_while_loading(client)

    def check_durability(self) -> None:
        with self._connected() as client:
            check_server(client)
            self._require_persistence(client)
            self._replication.check()

    def is_blank(self) -> bool:
        with self._connected() as client:
            return not client.exists(*self._keys)

    def begin(self, payload: bytes) -> None:
        if not self._run(scripts.BEGIN, first_mark(payload).checksum, payload):
            raise StoreError(
                f"Redis has keys under {self._prefix} but no head of the log. If no running replica is restoring it, "
                "restore a backup with `coawilda import --force`"
            )

    def append(self, payload: bytes, known: Mark, erases: bool = False) -> Mark | None:
        arguments = (*known, digest(payload), payload, _NODE_PADDING if erases else b"")
        with self._connected() as client:
            self._require_persistence(client)
            pipeline = client.pipeline(transaction=False)
            pipeline.eval(scripts.APPEND, len(self._keys), *self._keys, *arguments)
            landed = self._replication.execute_confirmed(pipeline)
        return Mark(known.log, int(landed[0]), landed[1].decode()) if landed else None

    def read(self, after: int) -> Page:
        (log, position, checksum, version), rows = self._run(scripts.READ, after + 1)
        if log is None:
            return Page(None, [])
        check_format(int(version), "the data in Redis")
        records = [Record(row[0], row[1].decode(errors="replace"), row[2]) for row in rows]
        return Page(Mark(log.decode(), int(position), checksum.decode()), records)

    def has_gaps(self) -> bool:
        return bool(self._run(scripts.HAS_GAPS))

    def room(self) -> int | None:
        with self._connected() as client:
            memory = info(client, "memory")
        if not memory.get("maxmemory"):
            return None
        return int(memory["maxmemory"] - memory["used_memory"] + memory.get("mem_not_counted_for_evict", 0))

    def manifests(self) -> dict[str, bytes]:
        with self._connected() as client:
            stored: Any = client.hgetall(self._prefix + "snapshots")
        return {name.decode(): manifest for name, manifest in stored.items()}

    def read_chunk(self, name: str, index: int) -> bytes:
        with self._connected() as client:
            chunk: Any = client.hget(self._snapshot_key(name), str(index))
        return chunk or b""

    def read_note(self, name: str) -> bytes | None:
        with self._connected() as client:
            note: Any = client.hget(self._prefix + "notes", name)
        return bytes(note) if note is not None else None

    def write_note(self, name: str, data: bytes) -> None:
        with self._connected() as client:
            client.hset(self._prefix + "notes", name, data)

    def bid(self, position: int) -> bool:
        return bool(self._run(scripts.BID, position))

    @contextmanager
    def lease(self) -> Iterator[bool]:
        token = secrets.token_hex(8)
        with self._connected() as client:
            held = bool(client.set(self._prefix + "lease", token, nx=True, px=_LEASE_MS))
        if not held:
            yield False
            return
        self._token, self._drafts = token, {}
        try:
            yield True
        finally:
            if self._client is not None:  # else Redis is out of reach, and both lease and drafts expire
                with suppress(StoreError):
                    self._run(scripts.RELEASE, token, snapshots=list(self._drafts))

    def write_chunk(self, name: str, index: int, data: bytes | memoryview) -> None:
        self._drafts[name] = index + 1
        key = self._snapshot_key(name)
        with self._connected() as client:
            transaction = client.pipeline()
            transaction.hset(key, str(index), data)
            transaction.pexpire(key, _LEASE_MS)
            transaction.pexpire(self._prefix + "lease", _LEASE_MS)
            transaction.execute()
            # Redis drops a replica that falls far behind, and appends would then no longer wait for it.
            self._replication.keep_pace(index)

    def publish(self, name: str, manifest: bytes, mark: Mark, keep: str | None, trim_through: int) -> None:
        self._adopt(scripts.PUBLISH, name, keep, manifest, *mark, trim_through)

    def replace(self, name: str, manifest: bytes, mark: Mark, expected: Mark | None) -> None:
        self._adopt(scripts.REPLACE, name, None, manifest, *mark, expected.checksum if expected else "")

    def purge(self) -> None:
        """Redis frees what is dropped, and an abandoned draft expires."""

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()

    def _adopt(self, script: str, name: str, keep: str | None, *arguments: Any) -> None:
        dropped = self.manifests().keys() - {keep}
        if not self._run(script, self._token, self._drafts[name], name, *arguments, snapshots=[name, *dropped]):
            raise StoreError("the log changed, or the lease ran out, while a snapshot was written")

    def _require_persistence(self, client: Redis) -> None:
        """Checked again every second, since the last replica can leave at any time."""
        if not self._settings.redis_allow_loss and time.monotonic() >= self._next_check:
            require_persistence(client, self._replication)
            self._next_check = time.monotonic() + 1

    def _snapshot_key(self, name: str) -> str:
        return f"{self._prefix}snapshot:{name}"

    def _run(self, script: str, *arguments: Any, snapshots: Sequence[str] = ()) -> Any:
        keys = [*self._keys, *map(self._snapshot_key, snapshots)]
        with self._connected() as client:
            return client.eval(script, len(keys), *keys, *arguments)

    @contextmanager
    def _connected(self) -> Iterator[Redis]:
        """Any error may be a failover, so the next call looks for the primary again."""
        try:
            if self._client is None:
                self._client = self._address.connect(self._keys[0])
                self._replication, self._next_check = Replication(self._client, self._settings), 0.0
            yield self._client
        except (RedisError, RedisClusterException) as error:
            if not isinstance(error, OutOfMemoryError):
                self.close()
            hint = " (a Cluster is named with redis+cluster://)" if isinstance(error, MovedError) else ""
            raise StoreError(f"Redis: {self._address.redacted(error)}{hint}") from None


def _wait_while_loading(client: Redis) -> None:
    while True:
        try:
            client.ping()
            return
        except BusyLoadingError:
            time.sleep(0.5)
