"""kill -9 and SIGTERM."""

import random
import time
from collections import Counter
from contextlib import suppress

from loadtest.drills.traffic import Traffic, deployment, lists
from tests.support.process import wait_until

_MOMENTS = ("any", "snapshot", "retraining")


def kills(store, count, workers=1, seed=0):
    """A third of the kills aim at a snapshot and a third at a retraining. The last one must change no list."""
    chance, hits = random.Random(seed), Counter()
    with deployment(store, "--workers", workers, snapshot_seconds=0.3) as (service, redis):
        with Traffic(service.url) as traffic:
            for turn in range(count):
                watch = _Watch(service, redis)
                traffic.wait_for(chance.randint(20, 300))
                moment = _MOMENTS[turn % len(_MOMENTS)]
                if moment == "any":
                    time.sleep(chance.random() / 2)
                else:
                    with suppress(TimeoutError):
                        wait_until(getattr(watch, moment), timeout=3, pause=0.001)
                service.kill()
                hits.update(snapshot=watch.snapshot(), retraining=watch.retraining())
                service.start()
            traffic.wait_for(50)
        before = lists(service)
        service.kill()
        service.start()
        assert all(before), "a list is empty"
        assert lists(service) == before, "the lists changed across kill -9"
        return (
            f"{count} kills, {hits['snapshot']} in a snapshot and {hits['retraining']} in a retraining; "
            f"{traffic.verify(service)}; identical lists after one more"
        )


def sigterm(store, workers=1):
    with deployment(store, "--workers", workers) as (service, _):
        with Traffic(service.url, writers=8, pause=0) as traffic:
            traffic.wait_for(500)
            began = time.monotonic()
            code = service.stop()
            seconds = time.monotonic() - began
        assert code == 0, f"exit code {code}:\n{service.output()}"
        assert "snapshot at position" in service.output(), "it left no snapshot"
        return f"exit code 0 after {seconds:.1f} s; {traffic.verify(service.start())}"


class _Watch:
    """Tells what a service is in the middle of, by traces that it did not find when it started."""

    def __init__(self, service, redis):
        self._service, self._redis = service, redis
        self._old_drafts = self._drafts()
        self._old_output = len(service.output())

    def snapshot(self):
        return bool(self._drafts() - self._old_drafts)

    def retraining(self):
        output = self._service.output()
        return output.rfind("retraining the topics", self._old_output) > output.rfind("retrained in")

    def _drafts(self):
        if self._redis:
            return {self._redis.client.get("{coawilda}:lease")} - {None}
        return set(self._service.data_dir.glob("*.draft"))
