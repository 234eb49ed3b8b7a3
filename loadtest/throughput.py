"""Reads and writes a second over HTTP, and `evaluate`'s pace, each beside its peer."""

import json
import subprocess
import time
from functools import partial
from itertools import count
from pathlib import Path

import httpx
import numpy as np

from coawilda import Interaction
from coawilda.datasets.reader import read_stream
from loadtest import shop
from loadtest.load import bodies, post, report, side_by_side, wrk
from loadtest.peers import servers
from tests.support.service import Service, run_command

USERS = 50_000
ONE_EVENT = '{"user_id": "u{user}", "item_id": "i{item}"}'


def fill(service, catalogue, interactions=500_000):
    post(service, bodies(shop.items(catalogue)))
    post(service, bodies(shop.visits(interactions, USERS, catalogue)))


def reads(_):
    for catalogue in (10_000, 100_000):
        with Service() as service, servers.plain(catalogue) as peer:
            fill(service, catalogue)
            loads = [partial(wrk, server.url, "/recommend/u{user}", users=USERS) for server in (service, peer)]
            report(f"GET /recommend, {catalogue:,} items", *side_by_side(*loads))


def writes(_):
    with Service() as service, Service(env={"COAWILDA_LIVE_QUALITY": "false"}) as blind, servers.plain(10) as peer:
        for server in (service, blind):
            fill(server, 10_000, 300_000)
        ours = partial(wrk, service.url, "/interactions", ONE_EVENT, users=USERS, items=10_000)
        report("POST /interactions, one event", *side_by_side(ours, partial(wrk, peer.url, "/empty")))
        rates = side_by_side(*(partial(_fresh_batches, server, count(1)) for server in (service, blind)))
        report("batches, against live quality switched off", *rates)


def rtrec(options):
    folder = options.data / "ml-100k"
    events = list(read_stream(folder))
    interactions = [event for event in events if isinstance(event, Interaction)]
    with Service() as service, servers.rtrec(options.rtrec) as peer:
        post(service, bodies(event for event in events if not isinstance(event, Interaction)))
        ours = _events_per_second(service, list(bodies(interactions)))
        script = Path(servers.__file__).with_name("rtrec_bulk.py")
        printed = subprocess.run([options.rtrec, "-P", script, folder], capture_output=True, text=True, check=True)
        report("POST /interactions, batches of 1,000, ml-100k", ours, float(printed.stdout.split()[-1]))

        rows = [
            {"user": int(e.user_id), "item": int(e.item_id), "timestamp": e.timestamp, "rating": 1}
            for e in interactions
        ]
        httpx.post(
            f"{peer.url}/fit", json=rows, headers={"X-Token": "fake_secret_token"}, timeout=900
        ).raise_for_status()
        rates = side_by_side(
            partial(wrk, service.url, "/recommend/{user}", users=944),
            partial(wrk, peer.url, "/recommend", '{"user": {user}}', users=944),
        )
        report("GET /recommend, ml-100k", *rates)


def evaluate(options):
    """The best of three on both sides, which is how the peer's script reports."""
    folder = options.data / "ml-100k"
    for model, rival in (("blend", "neighbours"), ("factor", "factor")):
        runs = [json.loads(run_command("evaluate", folder, "--model", model, "--json").stdout)[0] for _ in range(3)]
        command = [options.alpenglow, options.alpenglow_script, folder, rival]
        peer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        report(f"evaluate --model {model}", max(run["events_per_s"] for run in runs), peer["events_per_s"])
        print(f"  DCG@100 {runs[0]['dcg@100']:.4f}; Alpenglow's {rival} {peer['dcg@100']:.4f}")


def impressions(_):
    """Lists of ten, with a click on one in five."""
    chance, now, events = np.random.default_rng(0), time.time(), []
    for number in range(150_000):
        user_id, date = f"u{chance.integers(USERS)}", now - 1500 + number / 100
        shown = tuple(dict.fromkeys(f"i{item}" for item in (chance.random(30) ** 2 * 10_000).astype(int)))[:10]
        events.append(Interaction(user_id, "", date, "impression", recommendation_id=f"list {number}", item_ids=shown))
        if number % 5 == 0:
            events.append(Interaction(user_id, shown[chance.integers(10)], date, "click"))
    with Service() as service:
        fill(service, 10_000, 100_000)
        batches, started = list(bodies(events)), time.perf_counter()
        post(service, batches)
        print(f"{1_500_000 / (time.perf_counter() - started):,.0f} shown items a second")


def visits(options):
    """A visit in the library: rank, report five impressions, and learn from a click on one list in three."""
    recommender, count = shop.trained(10_000, USERS, 200_000), 20_000
    started = time.process_time()
    for visit in range(count):
        user_id, date = f"u{visit * 7919 % USERS}", shop.START + 20_000 + visit / 10
        shown = tuple(recommender.recommend(user_id, 5).item_ids)
        clicks = [Interaction(user_id, shown[visit % 5], date, "click")] * (visit % 3 == 0)
        recommender.apply([Interaction(user_id, "", date, "impression", item_ids=shown), *clicks])
    ours, script = count / (time.process_time() - started), Path(servers.__file__).with_name("vowpal_visits.py")
    printed = subprocess.run([options.vowpal, "-P", script], capture_output=True, text=True, check=True)
    report("a visit in the library", ours, float(printed.stdout))


def _fresh_batches(service, seeds):
    """Each round has its own events, because repeats are cheaper to learn."""
    seed = next(seeds)
    visits = shop.visits(100_000, USERS, 10_000, seed=seed, start=time.time() - 10_000 * (4 - seed))
    return _events_per_second(service, list(bodies(visits)))


def _events_per_second(service, batches):
    started = time.perf_counter()
    post(service, batches)
    return 1000 * len(batches) / (time.perf_counter() - started)
