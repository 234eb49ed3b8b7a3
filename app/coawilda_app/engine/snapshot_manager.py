"""Takes snapshots, trims the log, and watches the room that is left."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial

from coawilda.kernels.blocks import rejoin_huge_pages
from coawilda_app.engine.connection import StoreConnection
from coawilda_app.engine.follower import Follower
from coawilda_app.engine.memory import trim_heap
from coawilda_app.engine.snapshot_process import CAN_FORK, SnapshotProcess, SnapshotProcessError
from coawilda_app.engine.snapshots import Draft, Manifest, intact_manifests, write_draft
from coawilda_app.engine.worker_group import WorkerGroup
from coawilda_app.store.base import Mark, Store, StoreError

log = logging.getLogger(__name__)

_CHECK_SECONDS = 1.0
_CHECK_BYTES = 1 << 20
_RETRY_SECONDS = 10.0
_RESERVE_BYTES = 4 << 20
_BIDDING_SECONDS = 0.5  # for every replica to notice a loss

# A busy service takes a snapshot early, so that a restart has little to replay.
_REPLAY_SECONDS = 5.0
_REPLAY_BYTES = 64 << 20
_WORK_PER_SNAPSHOT = 3  # yet it spends no more than a quarter of its time on them


class SnapshotManager:
    """Decides when a snapshot is due, and writes it in the background while the engine goes on committing.

    `store` is a connection of its own, so that appends never queue behind a snapshot. Call the methods between log
    entries, from the engine's task.
    """

    def __init__(
        self, connection: StoreConnection, store: Store, follower: Follower, workers: WorkerGroup, interval: float
    ) -> None:
        self.snapshots: list[Manifest] = []  # the usable ones, newest first
        self.taken = 0
        self.failures = 0
        self.is_short_of_room = False
        self._connection, self._store, self._follower, self._workers = connection, store, follower, workers
        self._interval = interval
        self._stored: dict[str, bytes] = {}
        self._background: asyncio.Task[None] | None = None
        self._started = time.time()
        self._is_urgent = False
        self._is_purged = False  # an earlier process may have died before it purged
        self._should_fork = CAN_FORK
        self._duration = 0.0
        self._next_check = self._next_attempt = 0.0
        self._bytes_at_check = self._bytes_at_snapshot = 0
        self._seconds_at_snapshot = 0.0

    async def maintain(self) -> None:
        """Start whatever is due."""
        if self._background:
            if not self._background.done():
                return
            await self.wait()
            self._next_check = 0.0
        now = time.monotonic()
        if now < self._next_check and self._follower.applied_bytes - self._bytes_at_check < _CHECK_BYTES:
            return
        self._next_check = now + min(_CHECK_SECONDS, self._interval)
        self._bytes_at_check = self._follower.applied_bytes
        await self.refresh()
        is_short = await self._lacks_room()
        if now >= self._next_attempt:
            if await self._connection.call(self._connection.store.has_gaps):
                log.error("entries were removed from the log: taking snapshots that make up for them")
                self._is_urgent = True
            if is_short and not self._has_covered(2):
                await self._snapshot_now()  # more writes could take the room that it needs
                is_short = await self._lacks_room()
            elif self._is_due() and not self._has_covered(2):
                await self._start_snapshot()
            elif not self._is_purged:
                await self._start_purge()
        if is_short != self.is_short_of_room:
            log.warning("the store has %s", "no room to spare, so writes are refused" if is_short else "room again")
        self.is_short_of_room = is_short

    async def finish(self) -> None:
        """Take a last snapshot, and a second one if that is what it takes to erase a user."""
        await self.wait()
        await self.refresh()
        if not self._has_covered(1):
            await self._snapshot_now()
        erased_at = self._follower.state.erased_at
        if erased_at and not self._has_covered(2, erased_at):
            await self._snapshot_now()

    async def wait(self) -> None:
        """Return once nothing runs in the background."""
        background, self._background = self._background, None
        if background:
            await background

    async def restore(self, head: Mark | None) -> None:
        """Write the state in memory to a store that has lost it, unless another replica has more of it."""
        position, store = self._follower.state.mark.position, self._connection.store
        await self._connection.call(store.bid, position)
        await asyncio.sleep(_BIDDING_SECONDS)
        await self.wait()
        if await self._connection.call(store.bid, position):
            with self._workers.paused():
                async with self._job("restoring the store") as held:
                    if await self._take_lease(held):
                        await asyncio.to_thread(self._write_over, head)
        if await self._connection.call(store.head) == head:
            raise StoreError("the store has not been restored yet")

    async def refresh(self) -> None:
        """Learn of the snapshots that any replica has published."""
        stored = await self._connection.call(self._connection.store.manifests)
        if stored == self._stored:
            return
        if self._stored or self.taken:  # else the log that was replayed at the start still counts
            self._bytes_at_snapshot = self._follower.applied_bytes
            self._seconds_at_snapshot = self._follower.applied_seconds
        self._stored = stored
        self.snapshots = [each for each in intact_manifests(stored) if each.name not in self._follower.damaged]
        self._is_urgent |= len(self.snapshots) < len(stored)

    def _has_covered(self, count: int, position: int | None = None) -> bool:
        """Whether `count` snapshots include a position, by default the latest. With two, the log is trimmed of it."""
        position = position or self._follower.state.mark.position
        return sum(snapshot.mark.position >= position for snapshot in self.snapshots) >= count

    def _is_due(self) -> bool:
        latest = self.snapshots[0].created if self.snapshots else self._started
        replay_seconds = self._follower.applied_seconds - self._seconds_at_snapshot
        return (
            self._is_urgent
            or abs(time.time() - latest) >= self._interval
            or replay_seconds > max(_REPLAY_SECONDS, _WORK_PER_SNAPSHOT * self._duration)
            or self._unsaved_bytes() > max(_REPLAY_BYTES, self._latest_size() // 4)
            or self._has_unsaved_change_of_settings()
        )

    def _has_unsaved_change_of_settings(self) -> bool:
        """Until a snapshot holds it, every start and export would have to rebuild the model again."""
        position = self._follower.reconfigured_at
        return bool(position) and not self._has_covered(1, position)

    async def _lacks_room(self) -> bool:
        room = await self._connection.call(self._connection.store.room)
        # An event can take several times more room in the model than in the log.
        next_snapshot = 1.25 * self._latest_size() + 4 * self._unsaved_bytes()
        return room is not None and room < next_snapshot + _RESERVE_BYTES

    def _unsaved_bytes(self) -> int:
        return self._follower.applied_bytes - self._bytes_at_snapshot

    def _latest_size(self) -> int:
        return self.snapshots[0].size if self.snapshots else 0

    async def _snapshot_now(self) -> None:
        await self._start_snapshot(may_fork=False)
        await self.wait()
        await self.refresh()

    async def _start_snapshot(self, may_fork: bool = True) -> None:
        """Writes wait for the fork, or without one until the recommender has been saved."""
        await self._follower.follow()
        forks = may_fork and self._should_fork
        async with self._job("a snapshot") as held:
            if not await self._take_lease(held) or await asyncio.to_thread(self._store.manifests) != self._stored:
                return  # another replica is taking one, or just has
            draft, recommender = Draft(self._store, self._follower.state), self._follower.state.recommender
            child = held.enter_context(closing(SnapshotProcess(recommender.save))) if forks else None
            if child is None:
                with self._workers.paused():
                    await asyncio.to_thread(recommender.save, draft.file)
                self._should_fork = CAN_FORK
            work = partial(self._publish, draft, child, self.snapshots[0] if self.snapshots else None)
            self._background = asyncio.create_task(self._complete("a snapshot", held.pop_all(), work))

    async def _start_purge(self) -> None:
        async with self._job("purging the store") as held:
            if await self._take_lease(held):
                self._background = asyncio.create_task(self._complete("purging the store", held.pop_all(), self._purge))

    async def _take_lease(self, held: ExitStack) -> bool:
        return await asyncio.to_thread(held.enter_context, self._store.lease())

    async def _complete(self, name: str, inherited: ExitStack, work: Callable[[], None]) -> None:
        async with self._job(name) as held:
            held.push(inherited)
            await asyncio.to_thread(work)

    @asynccontextmanager
    async def _job(self, name: str) -> AsyncIterator[ExitStack]:
        """Releases what the job holds, off the event loop. A failure is logged and counted, and retried later."""
        held = ExitStack()
        try:
            try:
                yield held
            finally:
                await asyncio.to_thread(held.close)
        except SnapshotProcessError as error:
            log.error("%s failed: %s. The next one is taken without a child process, so writes will wait", name, error)
            self.failures += 1
            self._should_fork = False
        except (StoreError, MemoryError) as error:
            log.error("%s failed: %s", name, error)
            self.failures += 1
            self._next_attempt = time.monotonic() + min(_RETRY_SECONDS, self._interval)

    # The methods below run in a thread, under the lease.

    def _publish(self, draft: Draft, child: SnapshotProcess | None, previous: Manifest | None) -> None:
        if child:
            child.copy_to(draft.file)
        new = draft.finish()
        # The log is trimmed only to the older snapshot, so that a corrupt newer one costs nothing.
        keep, trim_through = (previous.name, previous.mark.position) if previous else (None, 0)
        self._is_purged = False
        self._store.publish(new.name, new.encode(), new.mark, keep, trim_through)
        self._duration = time.monotonic() - draft.began
        self._is_urgent = False
        self.taken += 1
        log.info("snapshot at position %d: %.1f MB in %.2f s", new.mark.position, new.size / 1e6, self._duration)
        self._purge()
        if child:
            rejoin_huge_pages()

    def _write_over(self, head: Mark | None) -> None:
        if self._store.head() == head:
            new = write_draft(self._store, self._follower.state)
            self._is_purged = False
            self._store.replace(new.name, new.encode(), new.mark, head)
            self._is_urgent = True  # to have a second snapshot again
            log.warning("the store is restored up to position %d", new.mark.position)
            self._purge()

    def _purge(self) -> None:
        self._store.purge()
        self._is_purged = True
        trim_heap()
