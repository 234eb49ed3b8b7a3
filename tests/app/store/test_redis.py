"""Redis as it is really run."""

import signal
import subprocess
import traceback
from contextlib import closing, suppress

import pytest

from coawilda.errors import InputError, NewerFormatError
from coawilda_app.store import open_store
from coawilda_app.store.base import FORMAT, StoreError
from coawilda_app.store.settings import StoreSettings
from tests.support.process import free_port, wait_until
from tests.support.redis_server import DURABLE, VOLATILE, RedisServer
from tests.support.redis_topologies import SERVICE, cluster, replicated, watched

pytestmark = pytest.mark.usefixtures("needs_redis")


def connect(url, **settings):
    return closing(open_store(StoreSettings(redis_url=url, **settings)))


def check_works(url, **settings):
    with connect(url, store_timeout_seconds=20, **settings) as store:
        store.check_durability()
        store.begin(b"first")
        mark = store.append(b"second", store.head())
        with store.lease():
            store.write_chunk("a", 0, b"data")
            store.publish("a", b"manifest", mark, None, 1)
        assert store.read(0) == (mark, [(2, mark.checksum, b"second")])
        assert store.read_chunk("a", 0) == b"data"


def without(command):
    return "--rename-command", command, ""


def failure_of(url, kind, **settings):
    with pytest.raises(kind) as caught, connect(url, **settings) as store:
        store.check_durability()
    return "".join(traceback.format_exception(caught.value, limit=0))


def test_prefixes_keep_deployments_apart(redis_server):
    check_works(redis_server.url, redis_prefix="shop")
    check_works(redis_server.url, redis_prefix="shop:news")
    assert {key.split(b"}")[0] for key in redis_server.client.scan_iter()} == {b"{shop", b"{shop:news"}


def test_a_password_is_used_and_never_shown():
    with RedisServer(password="hunter/2@") as server:
        check_works(f"redis://:hunter%2F2@@127.0.0.1:{server.port}/3")
        message = failure_of(f"redis://:hunter3@127.0.0.1:{server.port}", StoreError)
    assert "password" in message
    assert "hunter" not in message


def test_a_password_that_redis_quotes_is_hidden():
    with RedisServer(*without("AUTH")) as server:
        assert "hunter" not in failure_of(f"redis://:hunter2@127.0.0.1:{server.port}", StoreError)


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter/2@127.0.0.1:{port}",
        "redis://:hunter#2@127.0.0.1:{port}",
        "redis://:hunter?2@127.0.0.1:{port}",
        "redis://127.0.0.1:hunter2",
        "http://:hunter2@127.0.0.1:{port}",
        "redis://:hunter2@127.0.0.1:{port}/zero",
        "redis://:hunter2@127.0.0.1:{port}?hunter=2",
        "redis+sentinel://:hunter2@127.0.0.1:{port}",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    assert "hunter" not in failure_of(url.format(port=free_port()), InputError)


def test_tls_checks_the_certificate(tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ("--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    with RedisServer(*tls):
        check_works(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")
        assert "certificate" in failure_of(f"rediss://127.0.0.1:{port}", StoreError)


def test_a_unix_socket():
    with RedisServer("--unixsocket", "redis.sock") as server:
        check_works(f"unix://{server.folder}/redis.sock")


def test_a_cluster():
    with cluster() as (url, nodes):
        for prefix in "ab":  # one for each node's slots
            check_works(url, redis_prefix=prefix)
        assert all(node.client.dbsize() for node in nodes)
        with connect(nodes[0].url, redis_prefix="a") as store, pytest.raises(StoreError, match=r"redis\+cluster"):
            store.head()


def test_sentinels_with_a_password_and_one_of_them_down():
    with watched(count=1, password="hunter2") as redis:
        check_works(redis.url.replace("//", f"//127.0.0.1:{free_port()},"), redis_sentinel_password="hunter2")
        assert redis.replica.client.dbsize()


def test_a_policy_that_could_evict_the_log_is_refused():
    with RedisServer("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru") as server:
        assert "noeviction" in failure_of(server.url, StoreError)


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ((), "appendfsync everysec"),
        (DURABLE, ""),
        ((*DURABLE, *without("CONFIG")), ""),
        ((*DURABLE, *without("INFO")), "forbids INFO"),
        ((*without("INFO"), *without("CONFIG")), "forbids INFO and CONFIG"),
    ],
)
def test_persistence_is_checked_as_far_as_redis_allows(arguments, warning, caplog):
    with RedisServer(*arguments) as server:
        check_works(server.url)
    assert warning in caplog.text
    assert len(caplog.records) == bool(warning)


@pytest.mark.parametrize("rights", ["+@all", "-@dangerous"])
def test_an_append_waits_for_the_connected_replicas(rights):
    with replicated() as (primary, replica):
        primary.client.execute_command("ACL", "SETUSER", "app", "on", ">word", "~*", "+@all", rights)
        with connect(primary.url.replace("//", "//app:word@"), store_timeout_seconds=6) as store:
            store.begin(b"first")
            store.append(b"second", store.head())
            assert replica.client.xlen("{coawilda}:log") == 2

            replica.process.send_signal(signal.SIGSTOP)
            with pytest.raises(StoreError, match="0 of 1"):
                store.append(b"third", store.head())
            with connect(primary.url, redis_replicas=0) as hasty:
                assert hasty.append(b"fourth", store.head())

            replica.kill()
            with suppress(StoreError):  # the first append may be the one that finds the replica gone
                store.append(b"fifth", store.head())
            assert store.append(b"sixth", store.head())


@pytest.mark.parametrize("arguments", [(), without("INFO"), without("CONFIG")])
def test_a_redis_that_keeps_nothing_is_refused_unless_the_loss_is_accepted(arguments):
    with RedisServer(*VOLATILE, *arguments) as server:
        assert "CONFIG SET appendonly yes" in failure_of(server.url, StoreError)
        check_works(server.url, redis_allow_loss=True)


def test_a_replica_stands_in_for_the_append_only_file_while_it_is_there():
    with replicated(*VOLATILE) as (primary, replica), connect(primary.url, store_timeout_seconds=6) as store:
        check_works(primary.url)
        replica.kill()
        wait_until(lambda: not primary.client.info("replication")["connected_slaves"])
        with pytest.raises(StoreError):
            store.append(b"third", store.head())
        head = store.head()
        with pytest.raises(StoreError, match="no append-only file and no replica"):
            store.append(b"fourth", head)
        assert store.head() == head


def test_without_wait_the_replicas_own_reports_confirm_a_write(caplog):
    with replicated(*without("WAIT")) as (primary, replica):
        check_works(primary.url)
        assert replica.client.hget("{coawilda}:head", "position") == b"2"
        assert "forbids WAIT" in caplog.text
        with connect(primary.url) as store:
            replica.process.send_signal(signal.SIGSTOP)
            with pytest.raises(StoreError, match="0 of 1"):
                store.append(b"third", store.head())


def test_replicas_that_nothing_can_confirm_cannot_be_required():
    with RedisServer(*without("WAIT"), *without("INFO")) as server:
        assert "redis_replicas" in failure_of(server.url, StoreError, redis_replicas=1)


def test_a_replica_that_is_loading_a_resync_is_not_waited_for():
    slow_loading = ("--key-load-delay", 1_000_000, "--loading-process-events-interval-bytes", 1024)
    with RedisServer("--repl-diskless-sync-delay", 0) as primary, RedisServer(*slow_loading) as replica:
        primary.client.mset({f"key{number}": bytes(2000) for number in range(100)})
        replica.client.replicaof("127.0.0.1", primary.port)
        wait_until(lambda: primary.client.info("replication").get("slave0", {}).get("state") == "online")
        primary.client.set("later", "write")
        check_works(primary.url)
        assert primary.client.info("replication")["slave0"]["offset"] == 0


def test_writes_resume_once_a_replica_is_promoted_though_another_is_still_resyncing():
    with watched(count=1) as redis, RedisServer("--replicaof", "127.0.0.1", redis.primary.port) as straggler:
        (sentinel,) = redis.sentinels
        straggler.client.config_set("replica-priority", 0)
        sentinel.client.sentinel_set(SERVICE, "failover-timeout", 120_000)
        wait_until(lambda: len(sentinel.client.sentinel_slaves(SERVICE)) == 2)
        straggler.client.config_set("masterauth", "wrong")  # so that it never finishes joining the new primary
        redis.primary.kill()
        wait_until(lambda: sentinel.client.sentinel_master(SERVICE).get("failover-state") == "reconf_slaves")
        check_works(redis.url)
        assert redis.replica.client.exists("{coawilda}:head")
        assert "failover_in_progress" in sentinel.client.sentinel_master(SERVICE)["flags"]


def test_a_required_replica_must_be_there(redis_server):
    with connect(redis_server.url, redis_replicas=1) as store:
        store.begin(b"first")
        with pytest.raises(StoreError, match="0 of 1"):
            store.append(b"second", store.head())


def test_no_new_log_begins_over_the_remains_of_one(redis_server):
    check_works(redis_server.url)
    redis_server.client.delete("{coawilda}:head")
    with connect(redis_server.url) as store, pytest.raises(StoreError, match="no head"):
        store.begin(b"first")


def test_a_writer_that_lost_its_lease_cannot_publish(redis_server):
    with connect(redis_server.url) as store:
        store.begin(b"first")
        with store.lease():
            store.write_chunk("a", 0, b"data")
            redis_server.client.set("{coawilda}:lease", "another's")
            with pytest.raises(StoreError, match="lease"):
                store.publish("a", b"manifest", store.head(), None, 1)


def test_a_newer_format_is_refused(redis_server):
    check_works(redis_server.url)
    redis_server.client.hset("{coawilda}:head", "format", FORMAT + 1)
    with connect(redis_server.url) as store, pytest.raises(NewerFormatError, match="upgrade"):
        store.head()
