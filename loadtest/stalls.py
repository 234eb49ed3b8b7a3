"""The longest waits of reads and writes while a service grows to a million users, evicts some, and takes a snapshot."""

import gc
import multiprocessing
import time
from contextlib import contextmanager

import httpx
import numpy as np

from loadtest import shop
from loadtest.load import bodies, metric, post
from tests.support.process import wait_until
from tests.support.service import Service

USERS, ITEMS = 1_000_000, 20_000
BATCH = 1000
READ = ("GET", "/recommend/u1", None)
WRITE = ("POST", "/interactions", {"user_id": "u1", "item_id": "i1"})


def stalls(_):
    bounds = {"COAWILDA_MAX_USERS": str(USERS), "COAWILDA_MAX_ITEMS": str(ITEMS)}
    with Service(env=bounds) as service:
        post(service, bodies(shop.items(ITEMS)))
        with probing(service, "reads while growing to a million users", READ):
            post(service, arrivals(0, USERS, events_each=3))
        with probing(service, "reads while evicting users", READ):
            post(service, arrivals(USERS, USERS // 5, events_each=1))
        with probing(service, "reads while evicting items", READ):
            post(service, bodies(shop.items(ITEMS // 8, first=ITEMS), 100))
        during_snapshots(service)


def during_snapshots(service):
    """Restarts the service so that it takes one after another. The second is measured up to the end of its trimming."""
    service.stop()
    service.env["COAWILDA_SNAPSHOT_SECONDS"] = "2"
    service.start()
    with probing(service, "reads during snapshots", READ), probing(service, "writes during snapshots", WRITE):
        wait_until(lambda: metric(service, "snapshots_total") >= 2, timeout=300, pause=1)
        time.sleep(1)
    print(f"a snapshot holds {metric(service, 'snapshot_size_bytes') / 2**20:,.0f} MB")


def arrivals(first_user, users, events_each):
    """Batches in which each user is new, and views a few items of one aisle."""
    chance = np.random.default_rng(first_user)
    for start in range(0, users * events_each, BATCH):
        numbers = first_user + np.arange(start, start + BATCH) // events_each
        items = (numbers * 7919 % (ITEMS // 100)) * 100 + chance.integers(0, 100, BATCH)
        rows = (
            b'{"user_id":"u%d","item_id":"i%d"}' % pair for pair in zip(numbers.tolist(), items.tolist(), strict=True)
        )
        yield "/interactions", b"[%s]" % b",".join(rows)


@contextmanager
def probing(service, title, request):
    """Sends a request every 10 ms meanwhile, and prints the waits. Its own process keeps our GIL out of the figures."""
    context = multiprocessing.get_context("spawn")
    ready, done = context.Event(), context.Event()
    prober = context.Process(target=_probe, args=(service.url, title, request, ready, done))
    prober.start()
    try:
        ready.wait(60)
        yield
    finally:
        done.set()
        prober.join()
    if prober.exitcode:
        raise RuntimeError(f"{title}: a request failed")


def _probe(url, title, request, ready, done):
    method, path, body = request
    waits = []
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        http.get("/readyz")
        gc.freeze()  # or this process's own collections would count as waits
        ready.set()
        while not done.wait(0.01) or not waits:
            started = time.perf_counter()
            http.request(method, path, json=body).raise_for_status()
            waits.append(1000 * (time.perf_counter() - started))
    median, p99, longest = np.percentile(waits, [50, 99, 100])
    print(f"{title}: {len(waits):,}, median {median:.1f} ms, p99 {p99:.0f} ms, longest {longest:.0f} ms", flush=True)
