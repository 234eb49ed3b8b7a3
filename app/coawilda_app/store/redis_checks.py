"""What a Redis's own settings mean for our data."""

import logging
from typing import Any

from redis import Redis, ResponseError

from coawilda_app.store.base import StoreError

log = logging.getLogger(__name__)


def info(client: Redis, section: str) -> dict[str, Any]:
    """Empty if INFO is forbidden."""
    try:
        return dict(client.info(section))
    except ResponseError:
        return {}


def check_server(client: Redis) -> None:
    """Refuse a Redis that may evict our keys, and say what a crash of it would lose. Only fsync needs CONFIG."""
    facts = info(client, "default")
    if not facts:
        log.warning("Redis forbids INFO, so its persistence, eviction and memory are not checked")
        return
    if facts.get("maxmemory") and str(facts.get("maxmemory_policy")).startswith("allkeys"):
        raise StoreError(
            f"Redis has maxmemory-policy {facts['maxmemory_policy']}, which can evict the log: set it to noeviction"
        )
    if not facts.get("aof_enabled"):
        log.warning("Redis has appendonly off: a restart of it loses every write since its last RDB file, if any")
        return
    try:
        fsync = client.config_get("appendfsync").get("appendfsync")
    except ResponseError:
        log.info("Redis forbids CONFIG, so appendfsync is not checked")
        return
    if fsync != "always":
        log.warning("Redis has appendfsync %s: a power cut can lose its latest writes", fsync)
