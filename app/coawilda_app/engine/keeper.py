"""Takes snapshots, trims the log, and watches the room that is left."""

import asyncio
import logging
import time
from collections.abc import Callable

from coawilda_app.engine.crew import Crew
from coawilda_app.engine.follower import Follower
from coawilda_app.engine.link import Link
from coawilda_app.engine.snapshots import Manifest, intact_manifests, write_draft
from coawilda_app.store.base import Mark, StoreError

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


class Keeper:
    def __init__(self, link: Link, follower: Follower, crew: Crew, interval: float) -> None:
        self.snapshots: list[Manifest] = []  # the usable ones, newest first
        self.taken = 0
        self.failures = 0
        self.is_short_of_room = False
        self._link, self._store, self._follower, self._crew = link, link.store, follower, crew
        self._interval = interval
        self._stored: dict[str, bytes] = {}
        self._started = time.time()
        self._is_urgent = False
        self._is_tidy = False  # an earlier process may have died before it tidied
        self._duration = 0.0
        self._next_check = self._next_attempt = 0.0
        self._bytes_at_check = self._bytes_at_snapshot = 0
        self._seconds_at_snapshot = 0.0

    async def tend(self) -> None:
        """Do whatever is due. Call it between entries."""
        now = time.monotonic()
        if now < self._next_check and self._follower.applied_bytes - self._bytes_at_check < _CHECK_BYTES:
            return
        self._next_check = now + min(_CHECK_SECONDS, self._interval)
        self._bytes_at_check = self._follower.applied_bytes
        await self.refresh()
        is_short = await self._lacks_room()
        if now >= self._next_attempt:
            if await self._link.call(self._store.has_gaps):
                log.error("entries were removed from the log: taking snapshots that make up for them")
                self._is_urgent = True
            if not self._has_covered(2) and (is_short or self._is_due()):
                await self._snapshot()
                is_short = await self._lacks_room()
            elif not self._is_tidy:
                await self._attempt("tidying the store", lambda: None)
        if is_short != self.is_short_of_room:
            log.warning("the store has %s", "no room to spare, so writes are refused" if is_short else "room again")
        self.is_short_of_room = is_short

    async def finish(self) -> None:
        """A last snapshot, and a second one if that is what it takes to erase a user."""
        await self.refresh()
        if not self._has_covered(1):
            await self._snapshot()
        erased_at = self._follower.state.erased_at
        if erased_at and not self._has_covered(2, erased_at):
            await self._snapshot()

    async def restore(self, head: Mark | None) -> None:
        """Write the state in memory to a store that has lost it, unless another replica has more of it."""
        position = self._follower.state.mark.position
        await self._link.call(self._store.bid, position)
        await asyncio.sleep(_BIDDING_SECONDS)
        if await self._link.call(self._store.bid, position):
            with self._crew.paused():
                await self._attempt("restoring the store", lambda: self._write_over(head))
        if await self._link.call(self._store.head) == head:
            raise StoreError("the store has not been restored yet")

    async def refresh(self) -> None:
        self._take_note(await self._link.call(self._store.manifests))

    def _take_note(self, stored: dict[str, bytes]) -> None:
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
        )

    async def _lacks_room(self) -> bool:
        room = await self._link.call(self._store.room)
        # An event can take several times more room in the model than in the log.
        next_snapshot = 1.25 * self._latest_size() + 4 * self._unsaved_bytes()
        return room is not None and room < next_snapshot + _RESERVE_BYTES

    def _unsaved_bytes(self) -> int:
        return self._follower.applied_bytes - self._bytes_at_snapshot

    def _latest_size(self) -> int:
        return self.snapshots[0].size if self.snapshots else 0

    async def _snapshot(self) -> None:
        with self._crew.paused():
            await self._follower.follow()
            await self._attempt("a snapshot", self._publish)
        await self.refresh()

    async def _attempt(self, task: str, work: Callable[[], None]) -> None:
        """Run `work` in a thread and tidy up after it, unless another replica holds the lease."""
        try:
            await asyncio.to_thread(self._with_lease, work)
        except StoreError as error:
            log.error("%s failed: %s", task, error)
            self.failures += 1
            self._next_attempt = time.monotonic() + min(_RETRY_SECONDS, self._interval)

    def _with_lease(self, work: Callable[[], None]) -> None:
        with self._store.lease() as held:
            if held:
                self._is_tidy = False
                work()
                self._store.tidy()
                self._is_tidy = True

    def _publish(self) -> None:
        if self._store.manifests() != self._stored:  # another replica has just taken one
            return
        began = time.monotonic()
        new = write_draft(self._store, self._follower.state)
        # The log is trimmed only to the older snapshot, so that a corrupt newer one costs nothing.
        keep, trim_through = (self.snapshots[0].name, self.snapshots[0].mark.position) if self.snapshots else (None, 0)
        self._store.publish(new.name, new.encode(), new.mark, keep, trim_through)
        self._duration = time.monotonic() - began
        self._is_urgent = False
        self.taken += 1
        log.info("snapshot at position %d: %.1f MB in %.2f s", new.mark.position, new.size / 1e6, self._duration)

    def _write_over(self, head: Mark | None) -> None:
        if self._store.head() == head:
            new = write_draft(self._store, self._follower.state)
            self._store.replace(new.name, new.encode(), new.mark, head)
            self._is_urgent = True  # to have a second snapshot again
            log.warning("the store is restored up to position %d", new.mark.position)
