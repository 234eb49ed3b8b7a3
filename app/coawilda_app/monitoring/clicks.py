"""Click-through: lists served, and the interactions that name them."""

import itertools
import re
import secrets
from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from coawilda.events import Event, Interaction
from coawilda.recommender import Recommender
from coawilda_app.monitoring.shared import Scratch, SharedArray

ListKind = Literal["personalized", "generic", "similar", "trending"]

_SLOTS = {kind: slot for slot, kind in enumerate(get_args(ListKind))}
_TOKEN = re.compile(rf"({'|'.join(_SLOTS)})\.[0-9a-f]+\.[0-9a-f]+")


class ListClicks(Struct):
    """Counts for one kind of list since the service started."""

    lists: int
    clicks: int


class ClickThrough:
    def __init__(self, scratch: Scratch) -> None:
        self._lists = SharedArray(scratch, "lists", len(_SLOTS))
        self._clicks = SharedArray(scratch, "clicks", len(_SLOTS))
        self._serials = itertools.count(secrets.randbits(60))

    def issue(self, kind: ListKind, now: float) -> str:
        """A `recommendation_id`. It holds the list's kind and time, so every replica can read it at any time."""
        self._lists.mine[_SLOTS[kind]] += 1
        return f"{kind}.{int(now):x}.{next(self._serials):x}"

    def count(self, recommender: Recommender, events: Sequence[Event]) -> None:
        """Counts the clicks among events that are about to be applied."""
        interactions = [event for event in events if isinstance(event, Interaction)]
        if not any(event.recommendation_id for event in interactions):
            return
        earlier_ids = set()
        for event in interactions:
            token = _TOKEN.fullmatch(event.recommendation_id or "")
            if token and event.event_id not in earlier_ids and is_fresh_interest(recommender, event):
                self._clicks.mine[_SLOTS[token[1]]] += 1
            if event.event_id is not None:
                earlier_ids.add(event.event_id)

    def report(self) -> dict[str, ListClicks]:
        lists = self._lists.total()
        clicks = self._clicks.by_worker().max(axis=0)  # every worker applies, and so counts, every click
        return {kind: ListClicks(int(lists[slot]), int(clicks[slot])) for kind, slot in _SLOTS.items()}


def is_fresh_interest(recommender: Recommender, event: Interaction) -> bool:
    """Whether this shows liking, and is no retry."""
    return recommender.config.feedback.get(event.type.lower(), 1.0) > 0 and not recommender.is_duplicate(event)
