"""Concurrent writers who remember what they were promised."""

import itertools
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import httpx

from tests.support.events import text_about
from tests.support.process import wait_until
from tests.support.redis_server import DURABLE, RedisServer
from tests.support.service import Service

_ITEMS_PER_USER = 500  # within the history that a user keeps
_ITEMS_PER_SUBJECT = 150


@contextmanager
def deployment(store, *arguments, **settings):
    """A service on "sqlite" or "redis", and its Redis if it has one."""
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(*DURABLE)) if store == "redis" else None
        env = {f"COAWILDA_{name.upper()}": str(value) for name, value in settings.items()}
        flags = ("--redis-url", redis.url) if redis else ()
        yield stack.enter_context(Service(*flags, *arguments, env=env)), redis


class Traffic:
    """No user meets an item twice, so a history shows whether an event was lost or applied twice.

    Half of the writers retry with event ids. The others send no ids, which would hide a fault of the log, and never
    retry. One more posts items whose subject changes, which sets off retrainings.
    """

    def __init__(self, url, writers=4, pause=0.005):
        self.acknowledged = set()
        self.sent = set()
        self.items = 0
        self.surprises = []
        self._url, self._pause = url, pause
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._interact, args=(writer,)) for writer in range(writers)]
        self._threads.append(threading.Thread(target=self._publish))

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def wait_for(self, more):
        """Return once that many more events are acknowledged."""
        goal = len(self.acknowledged) + more
        wait_until(lambda: len(self.acknowledged) >= goal)

    def verify(self, service):
        """Check a service against the promises, once the writers have stopped."""
        assert not self.surprises, f"answers other than 200 and 503: {self.surprises[:3]}"
        found = Counter()
        for user in {user for user, _ in self.sent}:
            history = service.http.get(f"/users/{user}").json().get("interactions", [])
            found.update((user, event["item_id"]) for event in history)
        lost, twice = self.acknowledged - found.keys(), [pair for pair, count in found.items() if count > 1]
        assert not lost, f"{len(lost)} acknowledged events were lost, such as {min(lost)}"
        assert not twice, f"{len(twice)} events were applied twice, such as {twice[0]}"
        assert found.keys() <= self.sent, "events appeared that were never sent"
        assert service.http.get("/stats").json()["interactions"] == len(found), "/stats disagrees with the histories"
        assert not self.items or service.http.get(f"/items/story-{self.items - 1}").is_success, "an item was lost"
        return f"{len(self.acknowledged):,} acknowledged events, none lost and none applied twice"

    def _interact(self, writer):
        chance, retries = random.Random(writer), writer % 2 == 0
        pairs = ((f"w{writer}-{n // _ITEMS_PER_USER}", f"story-{n % _ITEMS_PER_USER}") for n in itertools.count())
        with self._client() as client:
            while not self._stopping.wait(self._pause):
                batch = list(itertools.islice(pairs, chance.choice([1, 1, 1, 20])))
                rows = [{"user_id": user, "item_id": item} for user, item in batch]
                if retries:
                    rows = [row | {"event_id": "{user_id} {item_id}".format_map(row)} for row in rows]
                self.sent.update(batch)
                while not (is_acknowledged := self._post(client, "/interactions", rows)) and retries:
                    if self._stopping.is_set():
                        return
                if is_acknowledged:
                    self.acknowledged.update(batch)

    def _publish(self):
        chance = random.Random(0)
        with self._client() as client:
            while not self._stopping.wait(self._pause):
                numbers = range(self.items, self.items + 5)
                rows = [{"item_id": f"story-{n}", "text": text_about(n // _ITEMS_PER_SUBJECT, chance)} for n in numbers]
                if self._post(client, "/items", rows):
                    self.items += len(rows)

    def _client(self):
        return httpx.Client(base_url=self._url, timeout=60, trust_env=False, verify=False)

    def _post(self, client, path, rows):
        try:
            answer = client.post(path, json=rows)
            if answer.status_code == 200:
                return True
            if answer.status_code != 503:
                self.surprises.append((answer.status_code, answer.text))
        except httpx.TransportError:
            pass
        time.sleep(0.1)
        return False


def lists(service):
    """Items and scores of a few lists of each kind."""
    paths = [f"/recommend/w{writer}-0" for writer in range(4)] + ["/recommend/nobody", "/trending", "/similar/story-1"]
    options = {"n": 20, "include_seen": True}  # the writers' users may have seen everything
    return [service.http.get(path, params=options).raise_for_status().json()["items"] for path in paths]
