"""Latency of /recommend at a fixed arrival rate. It counts from when a request was due, so a stall cannot hide."""

import asyncio
import gc
import os
import random
import shutil
import statistics
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import httpx
import numpy as np
import uvloop

from loadtest import shop
from loadtest.load import bodies, metric, wrk
from loadtest.throughput import USERS, fill
from tests.support.service import Service

SECONDS = 20
CONNECTIONS = 64
EVENTS_PER_SECOND, ITEMS_PER_SECOND, WRITES_PER_SECOND = 500, 20, 10
_HALF = b"&".join(b"category=c%d" % number for number in range(shop.CATEGORIES // 2))
QUERIES = (b"", b"", b"?category=c7", b"?" + _HALF)  # half of the requests are filtered


class Caller(asyncio.Protocol):
    def __init__(self, latencies):
        self.latencies, self.due = latencies, deque()

    def connection_made(self, transport):
        self.transport = transport

    def ask(self, due):
        self.due.append(due)
        target = random.randrange(USERS), random.choice(QUERIES)
        self.transport.write(b"GET /recommend/u%d%s HTTP/1.1\r\nHost: localhost\r\n\r\n" % target)

    def data_received(self, data):
        for _ in range(data.count(b"HTTP/1.1 200")):
            self.latencies.append(time.perf_counter() - self.due.popleft())


async def arrivals(port, rate):
    loop, latencies = asyncio.get_running_loop(), []
    callers = [
        (await loop.create_connection(lambda: Caller(latencies), "127.0.0.1", port))[1] for _ in range(CONNECTIONS)
    ]
    gc.freeze()  # or this process's own collections would count as latency
    started, total = time.perf_counter(), int(rate * SECONDS)
    for number in range(total):
        due = started + number / rate
        while due > time.perf_counter():
            await asyncio.sleep(0.001)
        callers[number % CONNECTIONS].ask(due)
    await asyncio.sleep(2)
    if len(latencies) < total:
        raise RuntimeError(f"{total - len(latencies)} requests got no list")
    return np.array(latencies) * 1000


def writes(catalogue):
    """The new items are in words that the shop has not used together, which sets off a retraining."""
    visits = shop.visits(SECONDS * EVENTS_PER_SECOND, USERS, catalogue, seed=1, start=shop.START + 50_000)
    items = shop.items(SECONDS * ITEMS_PER_SECOND, first=catalogue, words=60, vocabulary=(20_000, 20_200))
    interactions = bodies(visits, EVENTS_PER_SECOND // WRITES_PER_SECOND)
    return list(zip(interactions, bodies(items, ITEMS_PER_SECOND // WRITES_PER_SECOND), strict=True))


def keep_writing(url, turns):
    started = time.perf_counter()
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        for turn, batches in enumerate(turns):
            time.sleep(max(0, started + turn / WRITES_PER_SECOND - time.perf_counter()))
            for path, body in batches:
                http.post(path, content=body).raise_for_status()


def latencies_during_writes(service, catalogue, rate):
    """The writer has a process of its own, or the wait for our GIL would count as the service's."""
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        writing = pool.submit(keep_writing, service.url, writes(catalogue))
        latencies = uvloop.run(arrivals(service.port, rate))
        writing.result()
    return latencies


def measure(catalogue, target):
    with Service() as service:
        fill(service, catalogue)
        rates = [wrk(service.url, "/recommend/u{user}" + query.decode(), users=USERS, seconds=2) for query in QUERIES]
        capacity = statistics.harmonic_mean(rates)
        service.stop()
        for share, wanted in ((1 / 2, f" (target {target})"), (1 / 4, "")):
            latencies, snapshots, retrainings = run_on_a_copy(service.data_dir, catalogue, share * capacity)
            p50, p99, worst = np.percentile(latencies, [50, 99, 100])
            print(f"{catalogue:,} items at {share * capacity:,.0f}/s; {snapshots} snapshots, {retrainings} retrainings")
            print(f"p50 {p50:.1f} ms, p99 {p99:.1f} ms{wanted}, worst {worst:.0f} ms")


def run_on_a_copy(data_dir, catalogue, rate):
    """So that the same items are new in every run."""
    service, names = Service(env={"COAWILDA_SNAPSHOT_SECONDS": "12"}), ("snapshots_total", "retrainings_total")
    shutil.copytree(data_dir, service.data_dir)
    os.sync()  # or the copy would still be going to the disk during the run
    with service:
        before = [metric(service, name) for name in names]
        latencies = latencies_during_writes(service, catalogue, rate)
        return latencies, *(int(metric(service, name) - count) for name, count in zip(names, before, strict=True))


def latency(_):
    measure(100_000, 10)


def million_items(_):
    measure(1_000_000, 20)
