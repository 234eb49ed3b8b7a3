"""Finds the Redis server that takes our writes: a lone one, a Sentinel's primary, or a Cluster's node."""

import re
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from redis import ConnectionPool, Redis, RedisCluster, RedisError, SSLConnection
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError

from coawilda.errors import InputError
from coawilda_app.store.settings import StoreSettings

_URL = re.compile(
    r"(?P<scheme>rediss?|unix)(?:\+(?P<mode>sentinel|cluster))?://"
    r"(?P<login>[^/?#]*@)?(?P<hosts>[^/?#@]*)(?P<path>/[^?#@]*)?(?P<query>\?[^#@]*)?"
)
_EXPECTED = (
    "the Redis URL cannot be read. It looks like redis[s]://[USER:PASSWORD@]HOST:PORT[/DB], "
    "redis[s]+sentinel://…HOST:PORT,HOST:PORT/NAME[/DB], redis[s]+cluster://…HOST:PORT,HOST:PORT or unix:///PATH; "
    "write any of / ? # % in a password as %2F %3F %23 %25"
)
_PROMOTED = ("reconf_slaves", "update_config")  # the last states of a Sentinel's failover


class RedisAddress:
    """A parsed Redis URL, which connects to the server that is the primary at that moment."""

    def __init__(self, url: str, settings: StoreSettings) -> None:
        try:
            self._parse(url.strip())
        except ValueError:
            raise InputError(_EXPECTED) from None  # the cause may quote the password
        timeout = settings.store_timeout_seconds
        self._options |= {
            "protocol": 2,
            "decode_responses": False,
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout / 3,
            "socket_read_size": 1 << 18,
            "retry": Retry(NoBackoff(), 0),  # the engine retries, and a resent chunk or WAIT would mislead it
        }
        password = settings.redis_sentinel_password
        self._sentinel_password = password.get_secret_value() if password else None
        self._check_options()

    def _parse(self, url: str) -> None:
        parts = _URL.fullmatch(url)
        if parts is None:
            raise ValueError
        scheme, self._mode, login, hosts, path, query = parts.groups("")
        default_port = 26379 if self._mode == "sentinel" else 6379
        seeds = [urlsplit(f"//{host.strip()}") for host in hosts.split(",")]
        self._seeds = [(seed.hostname or "localhost", seed.port or default_port) for seed in seeds]
        if self._mode == "sentinel":
            self._service, _, database = path[1:].partition("/")
            path = f"/{database}"
            if not self._service:
                raise ValueError
        if (len(seeds) > 1 and not self._mode) or (scheme != "unix" and not re.fullmatch(r"/?\d*/?", path)):
            raise ValueError
        self._options: dict[str, Any] = parse_url(f"{scheme}://{login}{hosts.split(',')[0]}{path}{query}")  # type: ignore[no-untyped-call]

    def _check_options(self) -> None:
        try:
            ConnectionPool(**self._options).make_connection()
        except TypeError, ValueError, RedisError:
            raise InputError("the Redis URL has an option after `?` that redis-py does not take with it") from None

    def redacted(self, error: Exception) -> str:
        """Redis quotes the arguments of a command that it does not know, even those of AUTH."""
        text = str(error)
        for secret in filter(None, (self._options.get("password"), self._sentinel_password)):
            text = text.replace(secret, "***")
        return text

    def connect(self, key: str) -> Redis:
        """A client of the server that now owns `key`. It follows no failover: connect again after any error."""
        if not self._mode:
            return _client(self._options)
        host, port = self._ask_sentinels() if self._mode == "sentinel" else self._ask_cluster(key)
        return _client(self._options | {"host": host, "port": port})

    def _ask_sentinels(self) -> tuple[str, int]:
        """Asks them all, since only the one that leads a failover knows that the old primary's writes are doomed."""
        login = {"username": None, "password": self._sentinel_password, "db": 0, "decode_responses": True}
        patience = self._options["socket_connect_timeout"] / len(self._seeds)
        options = self._options | login | {"socket_timeout": patience, "socket_connect_timeout": patience}
        views: list[Any] = []
        failure = ""
        for host, port in self._seeds:
            try:
                with _client(options | {"host": host, "port": port}) as sentinel:
                    pipeline = sentinel.pipeline(transaction=False)
                    pipeline.sentinel_master(self._service).sentinel_get_master_addr_by_name(self._service)
                    views.append(pipeline.execute())
            except RedisError as error:
                failure = f": {error}"
        if not views:
            raise MasterNotFoundError(f"no Sentinel names a primary for {self._service}{failure}")
        # Once a replica is promoted the leader names it, though the failover lasts until the others have resynced.
        if any(
            "failover_in_progress" in state["flags"] and state["failover-state"] not in _PROMOTED for state, _ in views
        ):
            raise MasterNotFoundError("a failover is in progress")
        _, (host, port) = max(views, key=lambda view: view[0]["config-epoch"])
        return host, port

    def _ask_cluster(self, key: str) -> tuple[str, int]:
        options = {name: value for name, value in self._options.items() if name not in {"host", "port", "db"}}
        options["ssl"] = options.pop("connection_class", None) is SSLConnection
        options["socket_timeout"] = options["socket_connect_timeout"]
        seeds = [ClusterNode(host, port) for host, port in self._seeds]  # type: ignore[no-untyped-call]
        with closing(RedisCluster(startup_nodes=seeds, require_full_coverage=False, **options)) as cluster:
            node = cluster.get_node_from_key(key)  # type: ignore[no-untyped-call]
        return node.host, node.port


def _client(options: dict[str, Any]) -> Redis:
    return Redis.from_pool(ConnectionPool(**options))
