"""Replies that get lost, and a primary that does."""

import select
import signal
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from loadtest.drills.traffic import Traffic, lists
from tests.support.process import wait_until
from tests.support.redis_server import RedisServer
from tests.support.redis_topologies import SERVICE, watched
from tests.support.service import Service


def lost_replies(count):
    """Redis takes every third append, and the connection is cut before its reply arrives."""
    with (
        RedisServer() as redis,
        _lossy_proxy(redis.port) as proxy,
        Service("--redis-url", f"redis://127.0.0.1:{proxy.server_address[1]}") as service,
    ):
        with Traffic(service.url) as traffic:
            wait_until(lambda: proxy.lost >= count, timeout=600)
        entries = [fields[b"entry"] for _, fields in redis.client.xrange("{coawilda}:log")]
        repeats = len(entries) - len(set(entries))
        assert repeats, "no append landed twice"
        traffic.verify(service)
        service.kill()
        return f"{proxy.lost} replies lost, {repeats} entries in the log twice; {traffic.verify(service.start())}"


def failover(planned=False, sentinels=3):
    """Sentinels replace the primary, because it died or because they were asked to.

    A service would put back from memory what Redis had lost, and so hide the loss. Therefore the one that takes the
    writes dies too, and the other is held still until then.
    """
    with (
        watched(sentinels) as redis,
        Service("--redis-url", redis.url) as survivor,
        Service("--redis-url", redis.url) as writer,
    ):
        survivor.process.send_signal(signal.SIGSTOP)
        with Traffic(writer.url) as traffic:
            traffic.wait_for(500)
            if planned:
                redis.sentinels[-1].client.sentinel_failover(SERVICE)
                wait_until(lambda: redis.replica.client.role()[0] == b"master")
                time.sleep(0.5)  # the old primary still takes appends, which must not be acknowledged
            else:
                redis.replica.client.client_pause(500, all=False)  # it lags, as a replica across a network does
                time.sleep(0.2)
                redis.primary.kill()
            writer.kill()
        began = time.monotonic()
        survivor.process.send_signal(signal.SIGCONT)
        wait_until(lambda: survivor.http.post("/items", json={"item_id": "probe"}).is_success)
        seconds = time.monotonic() - began
        assert redis.replica.client.role()[0] == b"master", "there was no failover"
        traffic.verify(survivor)
        assert lists(writer.start()) == lists(survivor), "the replicas give different lists"
        return f"writes were back in {seconds:.1f} s; {traffic.verify(writer)}"


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, is_doomed = self.server, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", proxy.target)) as redis:
            while True:
                (source, *_), _, _ = select.select([self.request, redis], [], [])
                if not (data := source.recv(1 << 20)):
                    return
                if source is redis and is_doomed:
                    proxy.lost += 1
                    return
                if b"sha1hex" in data:  # only the script that appends has it
                    proxy.appends += 1
                    is_doomed = proxy.appends % 3 == 0
                (self.request if source is redis else redis).sendall(data)


@contextmanager
def _lossy_proxy(target):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.target, proxy.appends, proxy.lost = target, 0, 0
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
