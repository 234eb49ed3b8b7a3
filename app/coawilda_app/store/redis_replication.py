"""Waits until a Redis primary's replicas have a write, so that a failover cannot lose it."""

import logging
import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from redis import Redis, RedisError, ResponseError
from redis.client import Pipeline

from coawilda_app.store.base import StoreError
from coawilda_app.store.settings import StoreSettings

log = logging.getLogger(__name__)

_REPORT_SECONDS = 1.5  # unasked, a replica reports its offset once a second
_POLL_SECONDS = 0.02
_CHUNKS_PER_POLL = 48  # under the 64 MB at which Redis by default starts to drop a lagging replica


class Replication:
    """The replicas of the server behind one client.

    A write must reach `redis_replicas` of them, or by default as many as have been in step at once. That number falls
    only with a new client, because a replica that left may have been made the primary.
    """

    def __init__(self, client: Redis, settings: StoreSettings) -> None:
        self._client = client
        self._required = settings.redis_replicas
        self._wait_ms = int(settings.store_timeout_seconds * 1000 / 3)
        self._most_in_step = 0
        self._next_count = 0.0
        self._expected()  # before any write, while even a replica of an empty server is in step

    def check(self) -> None:
        if self._required == 0 or self._has_wait:
            return
        if self._required and not info(self._client, "replication"):
            raise StoreError("Redis forbids WAIT and INFO, so no replica can confirm a write: set redis_replicas to 0")
        if self.has_replicas():
            log.warning(
                "Redis forbids WAIT, so each commit waits up to a second for its replicas' own reports. "
                "Allow WAIT, or set redis_replicas to 0 to accept that a failover can lose the latest writes"
            )

    def has_replicas(self) -> bool:
        """Whether there are any, or must be before a write is acknowledged."""
        return bool(self._required or info(self._client, "replication").get("connected_slaves") or self._expected())

    def execute_confirmed(self, pipeline: Pipeline) -> Any:
        """Run a pipeline that holds one write, and return its reply. Raises unless enough replicas have the write."""
        expected = self._expected()
        waits = bool(expected) and self._has_wait
        if waits:
            pipeline.wait(expected, self._wait_ms)  # WAIT vouches only for its own connection's writes
        if self._required is None:
            pipeline.info("replication")
        reply, *others = pipeline.execute(raise_on_error=False)
        confirmed = others.pop(0) if waits else 0
        for outcome in (reply, confirmed):
            if isinstance(outcome, Exception):
                raise outcome
        if reply is None:  # nothing was written
            return None
        if others and isinstance(others[0], dict):
            expected = self._most_in_step = max(expected, _in_step(others[0]))  # one may have just joined
        if confirmed < expected and not waits:
            confirmed = self._poll(expected)
        if confirmed < expected:
            raise RedisError(f"{confirmed} of {expected} Redis replicas confirmed a write")
        return reply

    def keep_pace(self, chunk_index: int) -> None:
        """Hold a snapshot back to the replicas' speed."""
        if not (expected := self._expected()) or (not self._has_wait and (chunk_index + 1) % _CHUNKS_PER_POLL):
            return
        if (self._client.wait(expected, self._wait_ms) if self._has_wait else self._poll(expected)) < expected:
            raise RedisError("a Redis replica does not keep up with a snapshot")

    @cached_property
    def _has_wait(self) -> bool:
        try:
            self._client.wait(0, 1)
        except ResponseError:
            return False
        return True

    def _expected(self) -> int:
        if self._required is not None:
            return self._required
        if time.monotonic() >= self._next_count:
            if replication := info(self._client, "replication"):
                count, pause = _in_step(replication), 1
            else:  # INFO is forbidden, but a WAIT that times out counts those that keep up
                count, pause = int(self._client.wait(1000, self._wait_ms // 10)) if self._has_wait else 0, 30
            self._most_in_step, self._next_count = max(self._most_in_step, count), time.monotonic() + pause
        return self._most_in_step

    def _poll(self, expected: int) -> int:
        """What WAIT does, from the offsets that INFO shows."""
        deadline = time.monotonic() + max(_REPORT_SECONDS, self._wait_ms / 1000)
        replication = info(self._client, "replication")
        goal = replication.get("master_repl_offset", 0)
        while (confirmed := sum(offset >= goal for offset in _offsets(replication))) < expected:
            if time.monotonic() > deadline:
                break
            time.sleep(_POLL_SECONDS)
            replication = info(self._client, "replication")
        return confirmed


def info(client: Redis, section: str) -> dict[str, Any]:
    """Empty if INFO is forbidden."""
    try:
        return dict(client.info(section))
    except ResponseError:
        return {}


def _offsets(replication: Mapping[str, Any]) -> list[int]:
    """How far each connected replica has confirmed."""
    return [fact["offset"] for fact in replication.values() if isinstance(fact, dict) and fact.get("state") == "online"]


def _in_step(replication: Mapping[str, Any]) -> int:
    """A replica that is still loading a full resync shows as online, at offset 0, and can confirm nothing."""
    return sum(offset > 0 or not replication["master_repl_offset"] for offset in _offsets(replication))
