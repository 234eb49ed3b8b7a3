"""Writes that come faster than they are learned."""

import json
import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from loadtest.drills.traffic import deployment

_ALLOWED_GROWTH_MB = 300


def overload(store, seconds, connections=32, batch=10_000, queue=50_000):
    """The users and items are few, so that only a backlog could make memory grow."""
    chance = random.Random(0)
    rows = [{"user_id": chance.randrange(200), "item_id": chance.randrange(2000)} for _ in range(batch)]
    body, refused = json.dumps(rows), threading.Event()

    def flood(url, deadline):
        answers = Counter()
        with httpx.Client(timeout=60, trust_env=False, verify=False) as client:
            while time.monotonic() < deadline + (0 if refused.is_set() else 30):
                answer = client.post(f"{url}/interactions", content=body, headers={"Content-Type": "application/json"})
                answers[answer.status_code] += 1
                if answer.status_code == 503:
                    refused.set()
                    time.sleep(int(answer.headers["Retry-After"]))
        return answers

    with (
        deployment(store, max_queued_events=queue, store_timeout_seconds=30) as (service, _),
        ThreadPoolExecutor(connections) as pool,
    ):
        before = peak = _resident_mb(service)
        floods = [pool.submit(flood, service.url, time.monotonic() + seconds) for _ in range(connections)]
        while not all(each.done() for each in floods):
            service.http.get("/recommend/1").raise_for_status()
            peak = max(peak, _resident_mb(service))
            time.sleep(0.2)
        answers = sum((each.result() for each in floods), Counter())
        assert answers.keys() == {200, 503}, f"answers: {answers}"
        assert peak - before < _ALLOWED_GROWTH_MB, f"memory grew from {before} MB to {peak} MB"
        assert service.http.get("/stats").json()["interactions"] == answers[200] * batch
        return f"{answers[200]} batches taken and {answers[503]} refused; memory went from {before} MB to {peak} MB"


def _resident_mb(service):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(service.process.pid)])) // 1024
