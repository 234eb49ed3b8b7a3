"""Redis with Sentinels, and Redis as a Cluster."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.support.process import free_port, wait_until
from tests.support.redis_server import VOLATILE, RedisServer

SERVICE = "main"
_SLOTS = 16384


class Sentinel(RedisServer):
    def __init__(self, primary, quorum, password=None):
        super().__init__(password=password)
        (self.folder / "sentinel.conf").write_text(
            f"sentinel monitor {SERVICE} 127.0.0.1 {primary.port} {quorum}\n"
            f"sentinel down-after-milliseconds {SERVICE} 1500\n"
            f"sentinel failover-timeout {SERVICE} 5000\n"
        )

    def command(self):
        program, *options = super().command()
        return [program, "sentinel.conf", "--sentinel", *options, *VOLATILE]

    def knows(self, peers):
        replicas = self.client.sentinel_slaves(SERVICE)
        return (
            any(replica["master-link-status"] == "ok" for replica in replicas)
            and self.client.sentinel_master(SERVICE)["num-other-sentinels"] == peers
        )


class Watched(NamedTuple):
    url: str
    primary: RedisServer
    replica: RedisServer
    sentinels: list[Sentinel]


@contextmanager
def replicated(*arguments):
    """A primary, and a replica that is in step with it."""
    with (
        RedisServer("--repl-diskless-sync", "no", *arguments) as primary,
        RedisServer("--replicaof", "127.0.0.1", primary.port) as replica,
    ):
        wait_until(lambda: replica.client.info("replication")["master_link_status"] == "up")
        wait_until(lambda: _has_confirmed_all(primary.client.info("replication")))
        yield primary, replica


@contextmanager
def watched(count=3, password=None):
    with replicated() as (primary, replica), ExitStack() as stack:
        sentinels = [stack.enter_context(Sentinel(primary, count // 2 + 1, password)) for _ in range(count)]
        wait_until(lambda: all(sentinel.knows(count - 1) for sentinel in sentinels))
        yield Watched(f"redis+sentinel://{_hosts(sentinels)}/{SERVICE}", primary, replica, sentinels)


@contextmanager
def cluster():
    """The URL and the nodes of a Cluster of two."""
    buses = [free_port(), free_port()]
    with ExitStack() as stack:
        nodes = [stack.enter_context(RedisServer("--cluster-enabled", "yes", "--cluster-port", bus)) for bus in buses]
        for half, node in enumerate(nodes):
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", half * _SLOTS // 2, (half + 1) * _SLOTS // 2 - 1)
        nodes[0].client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
        wait_until(lambda: all(b"cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO") for node in nodes))
        yield f"redis+cluster://{_hosts(nodes)}", nodes


def _has_confirmed_all(replication):
    replica = replication["slave0"]
    return (replica["state"], replica["offset"]) == ("online", replication["master_repl_offset"])


def _hosts(servers):
    return ",".join(f"127.0.0.1:{server.port}" for server in servers)
