"""How reads scale from one worker to two, when every list that is served comes back as an impression."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import numpy as np

from coawilda_app.client.encoding import to_json
from loadtest.load import cpu_seconds, post, wrk
from loadtest.throughput import USERS, fill
from tests.support.service import Service

ITEMS = 10_000
LIST_LENGTH = 10
LISTS_PER_BATCH = 1000
BATCHES = 60
SECONDS = 4
_SETTLING_ROUNDS = 3


def scaling(_):
    """The load generators share the machine, so the CPU time per list says more than the rates do on two cores."""
    with Service() as service:
        fill(service, ITEMS, 200_000)
        batches = _impression_batches()
        for workers in (1, 2):
            service.stop()
            service.arguments = ("--workers", workers)
            service.start()
            _measure(service, workers, batches)


def _measure(service, workers, batches):
    read = partial(wrk, service.url, "/recommend/u{user}", users=USERS, seconds=SECONDS)
    read(seconds=2)  # every worker is ready by then
    before = cpu_seconds(service)
    alone = read()
    reading = (cpu_seconds(service) - before) / (alone * SECONDS)

    before, sent = cpu_seconds(service), BATCHES * LISTS_PER_BATCH
    post(service, itertools.islice(batches, BATCHES))
    reporting = (cpu_seconds(service) - before) / sent

    rate = workers / (reading + reporting)
    for _ in range(_SETTLING_ROUNDS):  # towards the rate at which as many lists are read as are reported
        done = Event()
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(_report_at, service, batches, rate, done)
            try:
                served = read()
            finally:
                done.set()
        reported = sending.result()
        rate = (served + reported) / 2
    print(f"{workers} worker(s): {alone:,.0f} lists/s alone; {served:,.0f}/s beside {reported:,.0f} reported lists/s")
    print(f"  CPU of all workers: {reading * 1e6:.0f} µs to serve a list, {reporting * 1e6:.0f} µs to learn of one")
    print(f"  no time is left for reads at {workers * LIST_LENGTH / reporting:,.0f} shown items a second", flush=True)


def _report_at(service, batches, rate, done):
    """Returns the lists a second that were acknowledged."""
    started, sent = time.perf_counter(), 0
    while not done.wait(max(0, started + sent / rate - time.perf_counter())):
        post(service, [next(batches)])
        sent += LISTS_PER_BATCH
    return sent / (time.perf_counter() - started)


def _impression_batches():
    """They are undated, so each round through them counts as new showings."""
    chance = np.random.default_rng(0)

    def row():
        items = (chance.random(LIST_LENGTH) ** 2 * ITEMS).astype(int)
        return {"user_id": f"u{chance.integers(USERS)}", "type": "impression", "item_ids": [f"i{n}" for n in items]}

    return itertools.cycle(
        [("/interactions", to_json([row() for _ in range(LISTS_PER_BATCH)])) for _ in range(BATCHES)]
    )
