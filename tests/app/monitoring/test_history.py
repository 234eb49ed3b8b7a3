"""Live quality and behaviour episodes across restarts of a real service."""

import time
from itertools import count, islice

import pytest

from tests.support.answers import ok
from tests.support.process import wait_until
from tests.support.service import Service


def history(service):
    overview, drift = ok(service.http.get("/overview")), ok(service.http.get("/drift"))
    return overview["quality"], overview["behaviour"], drift["events"]


def settled_history(service):
    """The worker that samples may still be applying a write that another has acknowledged."""
    earlier, latest = None, history(service)
    while latest != earlier:
        time.sleep(1)
        earlier, latest = latest, history(service)
    return latest


@pytest.mark.parametrize("workers", [1, 2])
def test_it_survives_a_restart_and_is_still_shown_with_sampling_off(store_flags, workers):
    with Service(*store_flags, "--workers", workers, "--model", "popularity") as service:
        users = count()

        def read(item):
            rows = [{"user_id": user, "item_id": item or f"new-{user}"} for user in islice(users, 10)]
            ok(service.http.post("/interactions", json=rows))
            return history(service)

        wait_until(lambda: read("hit")[0]["samples"] > 150, pause=0.02)
        wait_until(lambda: read(None)[2], pause=0.02)
        quality, behaviour, episodes = settled_history(service)
        assert quality["curve"]
        assert service.stop() == 0

        service.env["COAWILDA_LIVE_QUALITY"] = "false"
        service.start()
        wait_until(lambda: history(service) == (quality | {"sampling": "off"}, behaviour, episodes))
        assert service.stop() == 0

        del service.env["COAWILDA_LIVE_QUALITY"]
        service.start()
        wait_until(lambda: read("hit")[0]["samples"] > quality["samples"])
        assert history(service)[0]["curve"][0] == quality["curve"][0]
