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
from tests.support.process import free_port
from tests.support.redis_server import DURABLE, RedisServer
from tests.support.redis_topologies import cluster, replicated, watched

pytestmark = pytest.mark.usefixtures("needs_redis")


def connect(url, **settings):
    return closing(open_store(StoreSettings(redis_url=url, **settings)))


def check_works(url, **settings):
    with connect(url, store_timeout_seconds=20, **settings) as store:
        store.begin(b"first")
        mark = store.append(b"second", store.head())
        with store.lease():
            store.write_chunk("a", 0, b"data")
            store.publish("a", b"manifest", mark, None, 1)
        assert store.read(0) == (mark, [(2, mark.checksum, b"second")])
        assert store.read_chunk("a", 0) == b"data"


def failure_of(url, kind):
    with pytest.raises(kind) as caught:
        connect(url)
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
    with RedisServer("--rename-command", "AUTH", "") as server:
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
        ((), "appendonly off"),
        (("--appendonly", "yes"), "appendfsync everysec"),
        (DURABLE, ""),
        ((*DURABLE, "--rename-command", "CONFIG", ""), ""),
        (("--rename-command", "CONFIG", ""), "appendonly off"),
        (("--rename-command", "INFO", ""), "forbids INFO"),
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
