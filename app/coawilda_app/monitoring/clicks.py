"""Click-through: lists served, and the items in them that users chose."""

import itertools
import re
import secrets
import time
from collections.abc import Sequence
from hashlib import blake2s
from typing import Literal, get_args

from msgspec import Struct

from coawilda.events import IMPRESSION, Event, Interaction
from coawilda.recommender import Recommender
from coawilda_app.monitoring.shared import SharedArray, Worker

ListKind = Literal["personalized", "generic", "similar", "trending"]

REMEMBERED_CLICKS = 100_000  # at least; twice as many at most

_SLOTS = {kind: slot for slot, kind in enumerate(get_args(ListKind))}
# The kind of list, when it was served, and a serial number. A scenario and a variant may follow.
_RECOMMENDATION_ID = re.compile(rf"({'|'.join(_SLOTS)})\.([0-9a-f]+)\.([0-9a-f]+)(?:\.|$)")


class ListClicks(Struct):
    """Counts for one kind of list since the service started.

    `clicks` are those on the `lists` that it served, so the two can be divided. `all_clicks` also has those on lists
    from other replicas, or from before the start.
    """

    lists: int
    clicks: int
    all_clicks: int


class ClickThrough:
    """Names each list that is served, and counts a click the first time that a user likes an item of it.

    So a click, a view, a cart and a purchase of one item, with one `recommendation_id`, are one click.
    """

    def __init__(self, worker: Worker) -> None:
        self._lists = SharedArray(worker, "lists", len(_SLOTS))
        self._clicks = SharedArray(worker, "clicks", len(_SLOTS))
        self._all_clicks = SharedArray(worker, "all-clicks", len(_SLOTS))
        # Serial numbers start with a name for this run of the service. Its workers share a folder with a random name.
        run = bytes(worker.folder) if worker.folder else secrets.token_bytes()
        self._run = blake2s(run, digest_size=4).hexdigest()
        self._serials = itertools.count(secrets.randbits(48))
        # Hashes of the latest clicks, in two generations so that the older can be dropped at once.
        self._newer: set[int] = set()
        self._older: set[int] = set()
        self._newer_since = self._older_since = time.time()

    def issue(self, kind: ListKind, now: float) -> str:
        """A `recommendation_id`. It holds the list's kind and time, so every replica can read it at any time."""
        self._lists.mine[_SLOTS[kind]] += 1
        return f"{kind}.{int(now):x}.{self._run}{next(self._serials):x}"

    def count(self, recommender: Recommender, events: Sequence[Event]) -> None:
        """Counts the clicks among events that are about to be applied."""
        for event in events:
            if type(event) is Interaction and event.recommendation_id and event.type != IMPRESSION:
                named = _RECOMMENDATION_ID.match(event.recommendation_id)
                if named and is_new_liking(recommender, event) and self._is_first(recommender, event, named[2]):
                    self._all_clicks.mine[_SLOTS[named[1]]] += 1
                    self._clicks.mine[_SLOTS[named[1]]] += named[3].startswith(self._run)

    def report(self) -> dict[str, ListClicks]:
        lists = self._lists.total()
        # Every worker applies, and so counts, every click.
        own, every = (clicks.by_worker().max(axis=0) for clicks in (self._clicks, self._all_clicks))
        return {kind: ListClicks(int(lists[slot]), int(own[slot]), int(every[slot])) for kind, slot in _SLOTS.items()}

    def _is_first(self, recommender: Recommender, event: Interaction, served: str) -> bool:
        click = hash((event.recommendation_id, event.user_id, event.item_id))
        if click in self._newer or click in self._older:
            return False
        if len(self._newer) >= REMEMBERED_CLICKS:
            self._older, self._older_since = self._newer, self._newer_since
            self._newer, self._newer_since = set(), time.time()
        self._newer.add(click)
        # Clicks on a list from before a restart, or from long ago, are only in the user's history.
        return int(served, 16) >= int(self._older_since) or not recommender.has_seen(event.user_id, event.item_id)


def is_new_liking(recommender: Recommender, event: Interaction) -> bool:
    """Whether this shows liking, and is no retry."""
    return recommender.weight_of(event) > 0 and not recommender.is_duplicate(event)
