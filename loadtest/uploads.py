"""Large and long requests: how fast they are taken, how long others wait meanwhile, and how much memory they take."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from coawilda import Interaction
from loadtest import shop
from loadtest.load import bodies, megabytes, post
from loadtest.stalls import READ, probing
from tests.support.service import Service

_USERS, _ITEMS = 50_000, 10_000


def uploads(_):
    with Service() as service:
        post(service, bodies(shop.items(_ITEMS)))
        _rate(service, "clicks", list(bodies(shop.visits(200_000, _USERS, _ITEMS))), 200_000)
        _rate(service, "shown items, ten a row", list(bodies(_impressions(100_000))), 1_000_000)

        before = megabytes(service)
        heavy = json.dumps([{"item_id": f"heavy-{n}", "metadata": {"sizes": [{"k": 1}] * 5800}} for n in range(500)])
        batch = [("/items", heavy.encode())]
        title = f"reads during eight uploads at once, each of 500 items with {len(heavy) / 500_000:.0f} KB of metadata"
        with probing(service, title, READ), ThreadPoolExecutor(8) as pool:
            list(pool.map(post, [service] * 8, [batch] * 8))
        print(f"memory went from {before:,.0f} MB to a peak of {megabytes(service, 'VmHWM'):,.0f} MB")


def _impressions(count):
    visits = shop.visits(10 * count, _USERS, _ITEMS, seed=1, start=shop.START + 20_000)
    while shown := list(islice(visits, 10)):
        item_ids = tuple(visit.item_id for visit in shown)
        yield Interaction(shown[0].user_id, timestamp=shown[0].timestamp, type="impression", item_ids=item_ids)


def _rate(service, name, batches, count):
    started = time.perf_counter()
    post(service, batches)
    print(f"{name}, in batches of 1,000 rows: {count / (time.perf_counter() - started):,.0f}/s")
