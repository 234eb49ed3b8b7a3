"""Reads the log in order, checks that it is the log it was, and applies it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coawilda.config import Config
from coawilda.errors import SnapshotError
from coawilda.models.registry import require_named
from coawilda.recommender import Recommender
from coawilda_app.engine.applier import Applier
from coawilda_app.engine.connection import StoreConnection
from coawilda_app.engine.entries import Configuration, Entry, decode_entry, erases
from coawilda_app.engine.memory import collect_and_freeze
from coawilda_app.engine.pieces import LARGE_BYTES, decode_in_pieces
from coawilda_app.engine.snapshots import intact_manifests, load_snapshot
from coawilda_app.engine.state import ReplicaState
from coawilda_app.engine.worker_group import WorkerGroup
from coawilda_app.store.base import Mark, Record, chain, digest, first_mark

log = logging.getLogger(__name__)

_REMEMBERED_CHECKSUMS = 100_000


class LogError(Exception):
    """The store's log does not go on from the state in memory."""


class TrimmedError(LogError):
    """The next entry is no longer kept."""


class ForkedError(LogError):
    """The log has other entries than those that were applied, or a corrupt one."""


class ReplacedError(LogError):
    """The store holds another log altogether."""


class LostError(LogError):
    """The log was flushed or rolled back, and holds nothing that the state in memory lacks."""

    def __init__(self, head: Mark | None) -> None:
        super().__init__(f"the log was rolled back to position {head.position}" if head else "the log is gone")
        self.head = head


@dataclass
class OwnEntry:
    """An entry that this process appended, and so need not read or decode. Applying it fills in the outcome."""

    entry: Entry
    payload: bytes
    position: int = 0
    duplicates: Sequence[int] = ()  # per write


class Follower:
    """Keeps a `ReplicaState` equal to what the log says: recovers it from a snapshot, then applies each new entry."""

    state: ReplicaState  # from the first recovery on

    def __init__(self, connection: StoreConnection, workers: WorkerGroup, applier: Applier) -> None:
        self.is_live = False
        self.head = 0
        self.damaged: set[str] = set()  # snapshots that could not be loaded
        self.reconfigured_at = 0  # the position of the latest change of settings that this process applied
        self.applied_bytes = 0
        self.applied_seconds = 0.0
        self.progress = asyncio.Event()
        self._connection, self._workers, self._applier = connection, workers, applier
        self._prepared: Recommender | None = None
        self._checksums: deque[str] = deque(maxlen=_REMEMBERED_CHECKSUMS)

    async def recover(self) -> None:
        """Load the newest usable snapshot and apply the log after it."""
        self.is_live = False
        store = self._connection.store
        while not self.is_live:
            manifests = await self._connection.call(store.manifests)
            try:
                self.state = await asyncio.to_thread(self._starting_point, manifests)
                if self._checksums:
                    collect_and_freeze()
                self._checksums.clear()
                self._checksums.append(self.state.mark.checksum)
                self.reconfigured_at = 0
                await self.follow()
                await self.follow()  # what was written meanwhile
                self.is_live = True
            except (LogError, SnapshotError) as error:
                if await self._connection.call(store.manifests) == manifests:  # else another replica trimmed the log
                    raise SnapshotError(f"cannot recover: {error}. Restore a backup with `coawilda import`") from None
        self._applier.slow_start()
        self._workers.acknowledge(self.state.mark.position)

    async def follow(self, own: OwnEntry | None = None, until: Mark | None = None) -> None:
        """Apply entries up to `own`, which landed at `until`, or else up to the present head."""
        if own and until and until.position == self.state.mark.position + 1:
            self.head = until.position
            await self._apply(until, own.payload, own)
            return
        goal = until
        while True:
            head, records = await self._connection.call(self._connection.store.read, self.state.mark.position)
            head = self._checked(head, records)
            self.head = head.position
            goal = goal if goal and goal.position <= head.position else head
            for record in records[: goal.position - self.state.mark.position]:
                is_large = len(record.payload) > LARGE_BYTES  # hashing it lets go of the GIL
                mark = await asyncio.to_thread(self._next_mark, record) if is_large else self._next_mark(record)
                await self._apply(mark, record.payload, own if own and own.payload == record.payload else None)
            if self.state.mark.position >= goal.position:
                return

    async def prepare(self, config: Config) -> None:
        """Rebuild the model ahead of a change of settings. The result is used if that change is the next entry."""
        self._prepared = await self._rebuild(config)

    def announce(self) -> None:
        """Wake those who wait for `progress`."""
        self.progress.set()
        self.progress.clear()

    def _starting_point(self, manifests: Mapping[str, bytes]) -> ReplicaState:
        state = self._newest_snapshot(manifests) or self._first_entry()
        state.recommender.warm_up()
        return state

    def _newest_snapshot(self, stored: Mapping[str, bytes]) -> ReplicaState | None:
        manifests = intact_manifests(stored)
        for name in stored.keys() - {manifest.name for manifest in manifests}:
            self._note_damage(name, "its manifest is corrupt")
        for manifest in manifests:
            try:
                return load_snapshot(self._connection.store, manifest)
            except SnapshotError as error:
                self._note_damage(manifest.name, str(error))
        return None

    def _note_damage(self, name: str, reason: str) -> None:
        log.error("snapshot %s is unusable: %s", name, reason)
        self.damaged.add(name)

    def _first_entry(self) -> ReplicaState:
        head, records = self._connection.store.read(0)
        if head is None or not records or first_mark(records[0].payload).log != head.log:
            raise SnapshotError("no snapshot is usable, and the log does not go back to its start")
        entry = decode_entry(records[0].payload)
        assert isinstance(entry, Configuration)
        return ReplicaState(Recommender(config=_config_of(entry)), first_mark(records[0].payload))

    def _checked(self, head: Mark | None, records: list[Record]) -> Mark:
        mark = self.state.mark
        if head is None:
            raise LostError(head)
        if head.log != mark.log:
            raise ReplacedError("the store holds another log than before, after an import or a flush")
        if head.position <= mark.position and head != mark:
            behind = mark.position - head.position
            if behind < len(self._checksums) and self._checksums[-1 - behind] == head.checksum:
                raise LostError(head)
            raise ForkedError(f"the log was rolled back from position {mark.position}")
        if head.position > mark.position and not records:
            raise TrimmedError(f"the log lacks entry {mark.position + 1}")
        return head

    def _next_mark(self, record: Record) -> Mark:
        mark = self.state.mark
        if record.position != mark.position + 1:
            raise TrimmedError(f"the log lacks entry {mark.position + 1}")
        if record.checksum != chain(mark.checksum, digest(record.payload)):
            raise ForkedError(f"entry {record.position} of the log is corrupt, or follows a rollback")
        return Mark(mark.log, record.position, record.checksum)

    async def _apply(self, mark: Mark, payload: bytes, own: OwnEntry | None) -> None:
        began = time.monotonic()
        state = self.state
        entry = own.entry if own else await decode_in_pieces(payload)
        if state.admit(entry):
            duplicates = []
            if isinstance(entry, Configuration):
                await self._reconfigure(_config_of(entry), mark)
                collect_and_freeze()
            else:
                self._discard_prepared()  # it would lack this entry's facts
                duplicates = await self._applier.apply(state.recommender, entry.writes, entry.received, self.is_live)
                if any(map(erases, entry.writes)):
                    state.erased_at = mark.position
            if own:
                own.duplicates, own.position = duplicates, mark.position
        state.mark = mark
        self._checksums.append(mark.checksum)
        self.applied_bytes += len(payload)
        self.applied_seconds += time.monotonic() - began
        self.announce()

    async def _reconfigure(self, config: Config, mark: Mark) -> None:
        old = self.state.recommender
        if config == old.config:
            return
        before = old.config.model_dump()
        changes = (
            f"{name} from {before[name]} to {new}" for name, new in config.model_dump().items() if new != before[name]
        )
        log.warning("the log changes %s", "; ".join(changes))
        if self._prepared and self._prepared.config != config:
            self._discard_prepared()
        self.state.recommender, self._prepared = self._prepared or await self._rebuild(config), None
        self.reconfigured_at = mark.position
        self._applier.slow_start()

    async def _rebuild(self, config: Config) -> Recommender:
        with self._workers.paused():
            new = await asyncio.to_thread(self.state.recommender.reconfigured, config)
            await asyncio.to_thread(new.warm_up)
        return new

    def _discard_prepared(self) -> None:
        if self._prepared:
            self._prepared = None
            collect_and_freeze()


def _config_of(entry: Configuration) -> Config:
    config = Config.model_validate_json(entry.config)
    require_named(config)
    return config
