"""Writes on their way to the log."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Sequence

from msgspec import Struct

from coawilda.events import Event, Interaction

# An entry is decoded in one go by other replicas, so it stays small unless a single write is large.
GROUP_EVENTS = 2_000
GROUP_BYTES = 1 << 20
MAX_QUEUED_BYTES = 64 << 20
MAX_WAIT_SECONDS = 10.0  # longer than a retraining, or a large snapshot without a fork, takes
SHOWN_ITEMS_PER_EVENT = 4  # applying one shown item takes about a quarter of the time of a click


class Unavailable(Exception):  # noqa: N818
    """Try again later. For a write the outcome is unknown."""

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.retry_after = retry_after


class Receipt(Struct, frozen=True, gc=False):
    """The answer to a write that was stored and applied."""

    accepted: int
    duplicates: int
    position: int


class Write(Struct, gc=False):
    """One request's events, and the future on which that request waits."""

    events: Sequence[Event]
    weight: int
    encoded: list[bytes]
    size: int
    deadline: float
    outcome: asyncio.Future[Receipt | str]  # a string is the reason for a refusal

    def settle(self, outcome: Receipt | str) -> None:
        if not self.outcome.done():  # its caller may have been cancelled
            self.outcome.set_result(outcome)


def weigh(event: Event) -> int:
    """How many plain events this one counts as. An impression can hold a whole list."""
    return 1 + len(event.item_ids) // SHOWN_ITEMS_PER_EVENT if type(event) is Interaction else 1


def refuse(writes: Iterable[Write], reason: str) -> None:
    for write in writes:
        write.settle(reason)


class WriteQueue:
    """The writes that wait for a commit, bounded in time, in bytes, and in events as `weigh` counts them."""

    def __init__(self, max_events: int) -> None:
        self._max_events = max_events
        self._writes: deque[Write] = deque()
        self._bytes = 0
        self.events = 0

    def __bool__(self) -> bool:
        return bool(self._writes)

    def require_room(self) -> None:
        if self.events >= self._max_events or self._bytes >= MAX_QUEUED_BYTES:
            raise Unavailable("writes arrive faster than they are learned")

    def add(self, events: Sequence[Event], encoded: list[bytes]) -> asyncio.Future[Receipt | str]:
        outcome: asyncio.Future[Receipt | str] = asyncio.get_running_loop().create_future()
        weight, size = sum(map(weigh, events)), sum(map(len, encoded))
        write = Write(events, weight, encoded, size, time.monotonic() + MAX_WAIT_SECONDS, outcome)
        self._writes.append(write)
        self.events += write.weight
        self._bytes += write.size
        return outcome

    def take_group(self) -> list[Write]:
        """The oldest writes, which will share a commit."""
        events_left, bytes_left = self.events - GROUP_EVENTS, self._bytes - GROUP_BYTES
        group = []
        while self._writes and self.events > events_left and self._bytes > bytes_left:
            group.append(self._pop())
        return group

    def refuse_all(self, reason: str) -> None:
        while self._writes:
            self._pop().settle(reason)

    def refuse_overdue(self) -> None:
        while self._writes and self._writes[0].deadline < time.monotonic():
            self._pop().settle("the service is too busy to take writes")

    def _pop(self) -> Write:
        write = self._writes.popleft()
        self.events -= write.weight
        self._bytes -= write.size
        return write
