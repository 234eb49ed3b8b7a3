"""What a Redis's own settings mean for our data."""

import logging
from typing import Any

from redis import Redis, ResponseError

from coawilda_app.store.base import StoreError
from coawilda_app.store.redis_replication import Replication, info

log = logging.getLogger(__name__)


def check_server(client: Redis) -> None:
    """Refuse a Redis that may evict the log, and warn of what a crash of it could lose."""
    facts, config = info(client, "memory"), _persistence_settings(client)
    if facts.get("maxmemory") and str(facts.get("maxmemory_policy")).startswith("allkeys"):
        raise StoreError(
            f"Redis has maxmemory-policy {facts['maxmemory_policy']}, which can evict the log: set it to noeviction"
        )
    if not (facts or config):
        log.warning("Redis forbids INFO and CONFIG, so its persistence, eviction and memory are not checked")
    elif not facts:
        log.warning("Redis forbids INFO, so its eviction and memory are not checked")
    if config.get("appendonly") == "yes" and config["appendfsync"] != "always":
        log.warning("Redis has appendfsync %s: a power cut can lose its latest writes", config["appendfsync"])


def require_persistence(client: Redis, replication: Replication) -> None:
    """Refuse a Redis that is known to hold its data in one process's memory alone."""
    facts = info(client, "persistence")
    is_off = (
        not facts["aof_enabled"] if "aof_enabled" in facts else _persistence_settings(client).get("appendonly") == "no"
    )
    if is_off and not replication.has_replicas():
        raise StoreError(
            "Redis has no append-only file and no replica, so a restart of it would lose acknowledged writes. "
            "Run `redis-cli CONFIG SET appendonly yes` and `redis-cli CONFIG REWRITE` (or start it with "
            "`--appendonly yes`), or accept the loss with COAWILDA_REDIS_ALLOW_LOSS=true"
        )


def _persistence_settings(client: Redis) -> dict[Any, Any]:
    """Empty if CONFIG is forbidden."""
    try:
        return dict(client.config_get("append*"))
    except ResponseError:
        return {}
