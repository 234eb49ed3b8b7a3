"""The service's one writer."""

import asyncio
import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress

from coawilda.errors import InputError, NewerFormatError, SnapshotError
from coawilda.events import Event
from coawilda.recommender import Recommender
from coawilda_app.engine.applier import Applier, ApplyHook
from coawilda_app.engine.connection import StoreConnection
from coawilda_app.engine.entries import EntryEncoder, erases, frees_room
from coawilda_app.engine.follower import (
    Follower,
    ForkedError,
    LogError,
    LostError,
    OwnEntry,
    ReplacedError,
    TrimmedError,
)
from coawilda_app.engine.long_calls import TooLongError, at_once
from coawilda_app.engine.memory import collect_and_freeze, collect_rarely
from coawilda_app.engine.pieces import encode_in_pieces, joined_entry
from coawilda_app.engine.snapshot_manager import SnapshotManager
from coawilda_app.engine.state import validate_config
from coawilda_app.engine.status import EngineStatus
from coawilda_app.engine.worker_group import WorkerGroup
from coawilda_app.engine.writes import (
    MAX_WAIT_SECONDS,
    Receipt,
    Unavailable,
    Write,
    WriteQueue,
    refuse,
)
from coawilda_app.settings import Settings
from coawilda_app.store import open_store
from coawilda_app.store.base import StoreError
from coawilda_app.store.folder import claim_folder

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 3.0
STORE_DOWN = "the store is unavailable"
NO_ROOM = "the store is nearly full"
NOT_READY = "the service is not ready"


class Engine:
    """Stores writes in the log, and keeps a recommender equal to what the log says.

    One task on the event loop takes turns at committing writes, applying other replicas' entries and starting
    snapshots. Reads use `recommender` between its steps.
    """

    # These three exist once the store is open.
    _connection: StoreConnection
    _follower: Follower
    _snapshots: SnapshotManager

    def __init__(self, settings: Settings, workers: WorkerGroup | None = None) -> None:
        self._settings = settings
        self._workers = workers or WorkerGroup()
        self.worker, self.shared_dir = self._workers.worker, self._workers.shared_dir
        self._encoder = EntryEncoder()
        self._applier = Applier(self._workers)
        self._queue = WriteQueue(settings.max_queued_events)
        self._resources = ExitStack()
        self._task: asyncio.Task[None] | None = None
        self._wake, self._encoding = asyncio.Event(), asyncio.Lock()
        self._should_poll = self._is_repairing = self._is_stopping = False
        self._rollbacks = 0

    @property
    def recommender(self) -> Recommender:
        return self._follower.state.recommender

    @property
    def ready(self) -> bool:
        return self._task is not None and not self._task.done() and self._follower.is_live

    @property
    def has_ended(self) -> bool:
        """Whether only a restart can make it serve again."""
        return self._task is not None and self._task.done()

    @property
    def apply_hook(self) -> ApplyHook | None:
        """Called in place of `Recommender.apply`, except during recovery."""
        return self._applier.hook

    @apply_hook.setter
    def apply_hook(self, hook: ApplyHook | None) -> None:
        self._applier.hook = hook

    async def start(self) -> None:
        """Return once recovered and compiled."""
        self._settings.allow_models()
        with ExitStack() as resources:
            if self._workers.is_alone:
                resources.enter_context(claim_folder(self._settings))
            store = await asyncio.to_thread(open_store, self._settings)
            self._connection = StoreConnection(store, self._settings.store_timeout_seconds)
            resources.callback(self._connection.close)
            await asyncio.to_thread(store.check_durability)
            snapshot_store = resources.enter_context(closing(await asyncio.to_thread(open_store, self._settings)))
            self._follower = Follower(self._connection, self._workers, self._applier)
            self._snapshots = SnapshotManager(
                self._connection, snapshot_store, self._follower, self._workers, self._settings.snapshot_seconds
            )
            await asyncio.to_thread(self._begin_log)
            await self._follower.recover()
            await self._configure()
            await self._snapshots.refresh()
            self._resources = resources.pop_all()
        self._workers.note_started()
        self._task = asyncio.create_task(self._run())
        self._tick()
        collect_and_freeze()
        collect_rarely()
        sys.setswitchinterval(0.0005)  # the longest that a snapshot's thread keeps the event loop from the GIL
        log.info("model %s, %s store, log position %d", self.recommender.config.model, store.kind, self._follower.head)

    async def stop(self) -> None:
        """Finish the writes that were taken, and leave a snapshot."""
        self._is_stopping = True
        self._wake.set()
        with self._resources:
            if self._task:
                await self._task
                await self._snapshots.wait()

    async def read[Result](self, call: Callable[[Recommender], Result]) -> Result:
        """Make a read that may turn out to be long. It can be given up and called again."""
        with suppress(TooLongError), at_once(self.recommender):
            return call(self.recommender)
        return await self.read_in_slices(call)

    async def read_in_slices[Result](self, call: Callable[[Recommender], Result]) -> Result:
        return await self._applier.long_calls.read(self._ready_recommender, call)

    async def write(self, events: Sequence[Event]) -> Receipt:
        """Return once the events are stored and applied."""
        async with self._encoding:  # in turn, so that writes keep their order
            self._require_writable()
            if not events:
                return Receipt(0, 0, self._follower.state.mark.position)
            if self._snapshots.is_short_of_room and not frees_room(events):
                raise Unavailable(NO_ROOM, retry_after=5)
            self._queue.require_room()
            encoded = await encode_in_pieces(events)
        self._require_writable()  # the engine may have stopped meanwhile
        pending = self._queue.add(events, encoded)
        self._wake.set()
        outcome = await pending
        if isinstance(outcome, str):
            raise Unavailable(outcome)
        return outcome

    def is_current(self) -> bool:
        """False if another worker has acknowledged a write that this one could fetch, but has not applied."""
        workers = self._workers
        return workers.is_alone or workers.head() <= self._follower.state.mark.position or not self._connection.answers

    async def catch_up(self, position: int | None = None) -> None:
        """Wait for a position in the log, by default the last that any worker has acknowledged."""
        goal = self._workers.head() if position is None else position
        if self._follower.state.mark.position >= goal:
            return
        self._poll()
        try:
            async with asyncio.timeout(CATCH_UP_SECONDS):
                while self._follower.state.mark.position < goal and (position is not None or self._connection.answers):
                    await self._follower.progress.wait()
        except TimeoutError:
            if position is not None or self._connection.answers:
                raise Unavailable(f"position {goal} of the log has not been reached") from None

    async def read_note(self, name: str) -> bytes | None:
        """What `write_note` last stored under that name, unless the log has been replaced since."""
        stored = await self._connection.call(self._connection.store.read_note, name)
        owner, _, note = (stored or b"").partition(b" ")
        return note if owner == self._follower.state.mark.log.encode() else None

    async def write_note(self, name: str, data: bytes) -> None:
        """Keep a small value beside the log. It is in no snapshot and is never erased, so it must name no user."""
        stored = self._follower.state.mark.log.encode() + b" " + data
        await self._connection.call(self._connection.store.write_note, name, stored)

    def status(self) -> EngineStatus:
        if self._task is None:
            return EngineStatus("redis" if self._settings.redis_url else "sqlite")
        applied = self._follower.state.mark.position
        head = max(self._follower.head, self._workers.head(), applied)
        newest = next(iter(self._snapshots.snapshots), None)
        return EngineStatus(
            store=self._connection.store.kind,
            store_up=self._connection.is_up
            and not (self._snapshots.is_short_of_room or self._is_repairing or self.has_ended),
            head=head,
            applied=applied,
            lag=head - applied,
            queued=self._queue.events,
            snapshot_time=newest.created if newest else None,
            snapshot_bytes=newest.size if newest else 0,
            snapshot_failures=self._snapshots.failures,
            snapshots=self._snapshots.taken,
            retraining_seconds=self._applier.retraining_seconds,
            last_retraining_seconds=self._applier.last_retraining_seconds,
            log=self._follower.state.mark.log,
            rollbacks=self._rollbacks,
        )

    def _require_writable(self) -> None:
        if self._is_stopping or not self.ready:
            raise Unavailable(NOT_READY)

    def _ready_recommender(self) -> Recommender:
        if not self.ready:
            raise Unavailable(NOT_READY)
        return self.recommender

    def _begin_log(self) -> None:
        if self._connection.store.head() is None:
            config = self._settings.wanted_config()
            validate_config(config)
            _, payload = self._encoder.configuration(config)
            self._connection.store.begin(payload)
            log.info("the store was empty, so a new log begins")

    async def _configure(self) -> None:
        """Settings that differ from the store's go through the log, so that every replica follows.

        The model is rebuilt first. A change that fails, even by killing the process, then leaves no trace.
        """
        stored = self.recommender.config
        wanted = self._settings.wanted_config(stored)
        if wanted == stored or self._workers.is_replacement:
            return
        log.info("the model's settings differ from the stored ones: rebuilding")
        try:
            await self._follower.prepare(wanted)
        except MemoryError:
            raise InputError("the new settings need more memory than there is; the stored ones are unchanged") from None
        await self._append(OwnEntry(*self._encoder.configuration(wanted)), erasing=False)

    def _poll(self) -> None:
        self._should_poll = True
        self._wake.set()

    def _tick(self) -> None:
        if self._task is None or self._task.done():
            return
        self._queue.refuse_overdue()
        self._poll()
        # Workers' reads wait for the log, replicas only trail it, and a lone SQLite service knows it already.
        pause = 0.01 if not self._workers.is_alone else 0.05 if self._settings.redis_url else 0.5
        asyncio.get_running_loop().call_later(min(pause, self._settings.snapshot_seconds), self._tick)

    async def _run(self) -> None:
        try:
            while self._queue or not self._is_stopping:
                if not self._queue:
                    await self._wake.wait()
                self._wake.clear()
                await self._step()
            with suppress(StoreError, LogError):  # the log has every acknowledged write without it
                await self._snapshots.finish()
        except Exception as error:
            # The state may be half changed, or belong to no log: it must be neither served nor saved.
            is_explained = isinstance(error, ReplacedError | NewerFormatError | SnapshotError | InputError)
            log.critical("stopped serving until restarted: %s", error, exc_info=not is_explained)
            self._queue.refuse_all(NOT_READY)

    async def _step(self) -> None:
        try:
            if not self._follower.is_live:
                await self._follower.recover()
            try:
                await self._snapshots.maintain()  # first, since appends may fail until a snapshot has been taken
                if self._queue:
                    await self._commit(self._queue.take_group())
                elif self._should_poll:
                    self._should_poll = False
                    await self._follower.follow()
                self._is_repairing = False
            except (LostError, ForkedError, TrimmedError) as error:
                await self._repair(error)
        except StoreError:
            self._queue.refuse_all(STORE_DOWN)
            self._follower.announce()

    async def _commit(self, group: list[Write]) -> None:
        writes = [write.events for write in group]
        try:
            own = OwnEntry(*await joined_entry(self._encoder, writes, [write.encoded for write in group]))
            await self._append(own, any(map(erases, writes)))
            await self._workers.wait_for_others(MAX_WAIT_SECONDS)
            self._workers.acknowledge(own.position)
            for write, duplicates in zip(group, own.duplicates, strict=True):
                write.settle(Receipt(len(write.events) - duplicates, duplicates, own.position))
        except BaseException:
            refuse(group, STORE_DOWN)
            raise

    async def _append(self, own: OwnEntry, erasing: bool) -> None:
        landed = await self._connection.call(
            self._connection.store.append, own.payload, self._follower.state.mark, erasing
        )
        await self._follower.follow(own, landed)
        if not own.position:
            raise StoreError("the log changed during an append")

    async def _repair(self, error: LogError) -> None:
        if not self._is_repairing:
            remedy = "restoring the store from memory" if isinstance(error, LostError) else "reloading from the store"
            log.error("%s: %s", error, remedy)
            self._rollbacks += not isinstance(error, TrimmedError)
        self._is_repairing = True
        if isinstance(error, LostError):
            await self._snapshots.restore(error.head)
        else:
            self._queue.refuse_all(NOT_READY)
            await self._follower.recover()
