"""Times everything else, at two sizes a factor of ten apart."""

import csv
import io
import itertools
import tempfile
import time
from pathlib import Path

from coawilda import Recommender
from coawilda.datasets.reader import read_stream
from coawilda.events import UserDeletion
from coawilda.models.registry import MODEL_NAMES
from loadtest import shop
from loadtest.load import wrk
from loadtest.throughput import USERS, fill
from tests.support.service import Service, run_command

SIZES = (10_000, 100_000)
CART = '"recent_items": ["i{item}", "i1", "i250"]'
HUNDRED = ", ".join(f'"i{n}"' for n in range(0, 10_000, 100))
REQUESTS = {
    "a list": ("/recommend/u{user}", ""),
    "a list of 100": ("/recommend/u{user}?n=100", ""),
    "one category of 20": ("/recommend/u{user}?category=c7", ""),
    "all but one category": ("/recommend/u{user}?exclude_category=c0", ""),
    "with seen items": ("/recommend/u{user}?include_seen=true", ""),
    "explained": ("/recommend/u{user}?explain=true", ""),
    "diverse": ("/recommend/u{user}?diversity=0.5", ""),
    "for a guest": ("/recommend", f"{{{CART}}}"),
    "reranking 100": ("/recommend", f'{{"user_id": "u{{user}}", "candidates": [{HUNDRED}]}}'),
    "similar items": ("/similar/i{item}", ""),
    "trending": ("/trending", ""),
}


def milliseconds(work, times=1):
    started = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - started) / times * 1000


def table(title, columns):
    print(f"{title:34}" + "".join(f"{size:>12,}" for size in SIZES))
    for name in columns[0]:
        print(f"{name:34}" + "".join(f"{column[name]:12,.3f}" for column in columns), flush=True)


def over_http(size):
    with Service() as service:
        fill(service, size)
        sizes = {"users": USERS, "items": size, "seconds": 1}
        return {name: 1000 / wrk(service.url, *request, **sizes) for name, request in REQUESTS.items()}


def in_library(size):
    recommender, file, users = shop.trained(size, size, 10 * size), io.BytesIO(), itertools.count()
    with tempfile.TemporaryDirectory() as folder, Path(folder, "interactions.csv").open("w", newline="") as log:
        rows = ((event.user_id, event.item_id, event.timestamp) for event in shop.visits(10 * size, size, size))
        csv.writer(log).writerows([("user_id", "item_id", "timestamp"), *rows])
        log.flush()
        return {
            "a list": milliseconds(lambda: recommender.recommend(f"u{next(users)}"), 2000),
            "adding one interaction": milliseconds(lambda: recommender.add_interaction(f"u{next(users)}", "i1"), 2000),
            "deleting a user": milliseconds(lambda: recommender.apply([UserDeletion(f"u{next(users)}")]), 500),
            "saving": milliseconds(lambda: recommender.save(file)),
            "loading": milliseconds(lambda: Recommender.load(file)),
            "reading a CSV, 10 rows an item": milliseconds(lambda: sum(map(len, read_stream(folder).batches()))),
        }


def each_model(size):
    times, visits, users = {}, list(shop.visits(size, size // 10, size)), itertools.cycle(range(size // 10))
    for name in MODEL_NAMES:
        recommender = Recommender(name)
        recommender.warm_up()
        times[f"{name}: 1,000 events"] = milliseconds(lambda r=recommender: r.apply(visits)) * 1000 / size
        times[f"{name}: a list"] = milliseconds(lambda r=recommender: r.recommend(f"u{next(users)}"), 200)
    return times


def operations(_):
    table("ms over HTTP, by items", [over_http(size) for size in SIZES])
    table("ms in the library, by items", [in_library(size) for size in SIZES])
    table("ms for each model, by events", [each_model(size) for size in SIZES])


def starting(_):
    print(f"--help: {milliseconds(lambda: run_command('--help'), 3):,.0f} ms")
    with tempfile.TemporaryDirectory() as cache:
        for start in ("first", "second"):
            started = time.perf_counter()
            with Service(env={"NUMBA_CACHE_DIR": cache}):
                print(f"ready on the {start} start: {time.perf_counter() - started:.1f} s")
