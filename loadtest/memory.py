"""Resident memory of a real service: with a million users, and through a long churn of users and items."""

import time

from loadtest import shop
from loadtest.load import bodies, megabytes, post
from loadtest.stalls import READ, during_snapshots, probing
from tests.support.service import Service


def million_users(_):
    with Service() as service:
        post(service, bodies(shop.items(100_000)))
        with probing(service, "reads meanwhile", READ):
            post(service, bodies(shop.visits(20_000_000, 1_000_000, 100_000), 10_000))
        print(service.http.get("/stats").json())
        print(f"resident {megabytes(service):,.0f} MB, peak {megabytes(service, 'VmHWM'):,.0f} MB")
        started = time.perf_counter()
        service.stop()
        stopped = time.perf_counter()
        service.start()
        print(f"stopped in {stopped - started:.1f} s, restarted in {time.perf_counter() - stopped:.1f} s")
        print(f"then {megabytes(service):,.0f} MB")
        during_snapshots(service)


def soak(_):
    """Every 100,000 events bring 10,000 new users and 1,000 new items. The caps are low enough to be reached early."""
    caps = {"COAWILDA_MAX_USERS": "200000", "COAWILDA_MAX_ITEMS": "20000", "COAWILDA_SNAPSHOT_SECONDS": "30"}
    with Service(env=caps) as service, probing(service, "reads meanwhile", READ):
        post(service, bodies(shop.items(4000)))
        for turn in range(100):
            post(service, bodies(shop.items(1000, first=4000 + 1000 * turn)))
            start, first_user, first_item = shop.START + 10_000 * turn, 10_000 * turn, 1000 * turn
            visits = shop.visits(
                100_000, 30_000, 5000, seed=turn, start=start, first_user=first_user, first_item=first_item
            )
            post(service, bodies(visits, 10_000))
            if turn % 10 == 9:
                stats = service.http.get("/stats").json()
                counts = ", ".join(f"{stats[name]:,} {name}" for name in ("interactions", "users", "items"))
                print(f"{counts}: {megabytes(service):,.0f} MB", flush=True)
