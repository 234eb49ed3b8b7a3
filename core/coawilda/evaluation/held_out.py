"""The two splits of the next-item literature: each user's last item, and the latest sessions."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from coawilda.datasets.stream import Stream, StreamEvent
from coawilda.evaluation.feedback import Weigher
from coawilda.evaluation.protocol import count_of
from coawilda.events import Interaction, Item

SESSION_GAP_SECONDS = 1800
_LONGEST_CLUE = 100  # of a session's earlier clicks, the latest that are passed on


class Case(NamedTuple):
    """A request for a list, and the item that should be in it."""

    user_id: str
    recent_items: list[str]
    item_id: str


class Split(NamedTuple):
    training: Callable[[], Iterator[StreamEvent]]
    cases: list[Case]


def last_items(stream: Stream, weigh: Weigher) -> Split:
    """Of each user with three liked items or more, the last is the test and the one before it is only a clue.

    Nothing that they did from the clue on is learned.
    """
    liked: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by user and item, the place of the first liking
    described: set[str] = set()
    start = None
    for place, event in enumerate(stream):
        start = event.timestamp if start is None else start
        if isinstance(event, Item):
            described.add(event.item_id)
        elif weigh(event) > 0:
            liked[event.user_id].setdefault(event.item_id, place)

    cases, cuts = [], {}
    for user_id, places in liked.items():
        if len(places) >= 3:
            target, clue = islice(reversed(places), 2)
            cases.append(Case(user_id, [clue], target))
            cuts[user_id] = places[clue]
    # Every item can be listed from the start, in no telling order: "the newest" must not give away the held-out ones.
    undescribed = sorted({item_id for places in liked.values() for item_id in places} - described)
    random.Random(0).shuffle(undescribed)

    def training() -> Iterator[StreamEvent]:
        yield from (Item(item_id, timestamp=start) for item_id in undescribed)
        for place, event in enumerate(stream):
            if isinstance(event, Item) or place < cuts.get(event.user_id, place + 1):
                yield event

    return Split(training, cases)


def last_sessions(stream: Stream, weigh: Weigher, start: float) -> Split:
    """Each click of the sessions that begin after `start`, given the clicks before it.

    As in the papers, items that nobody liked before `start` are first taken out of those sessions.
    """
    learned_count, position, cut = count_of(start, stream), 0, 0
    known: set[str] = set()
    last_times: dict[str, float | None] = {}
    sessions: dict[str, list[str]] = {}  # each user's latest, if it began after the cut
    cases = []
    for place, event in enumerate(stream):
        if not isinstance(event, Interaction):
            continue
        position += 1
        is_learned = position <= learned_count
        cut = place + 1 if is_learned else cut
        if weigh(event) <= 0:
            continue
        user_id = event.user_id
        begins = user_id not in last_times or _is_pause(last_times[user_id], event.timestamp)
        last_times[user_id] = event.timestamp
        if is_learned:
            known.add(event.item_id)
            continue
        if begins:
            sessions[user_id] = []
        if user_id in sessions and event.item_id in known:
            if earlier := sessions[user_id][-_LONGEST_CLUE:]:
                cases.append(Case(user_id, earlier, event.item_id))
            sessions[user_id].append(event.item_id)
    return Split(lambda: islice(stream, cut), cases)


def _is_pause(earlier: float | None, later: float | None) -> bool:
    return earlier is not None and later is not None and later - earlier > SESSION_GAP_SECONDS
