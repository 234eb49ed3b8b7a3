"""Learns again from the facts, by replaying the stream that they came from as nearly as they allow."""

import heapq
from collections.abc import Iterator

import numpy as np

from coawilda.data.catalogue import UNDATED
from coawilda.data.event_types import IMPRESSION
from coawilda.data.facts import Facts
from coawilda.events import Interaction, Item
from coawilda.kernels.arrays import Array
from coawilda.kernels.ragged import Ragged
from coawilda.learning.learner import Learner
from coawilda.learning.runtime import Runtime
from coawilda.learning.writer import Writer
from coawilda.persistence.records import flattened

_PIECE = 4096
_Dated = Iterator[tuple[float, Item | Interaction]]


def relearned(facts: Facts, watch_text: bool) -> Learner:
    """It leaves `facts` as they are. They lack each event's context, and all but the last showing of an item."""
    # The stand-in shares the ids, so that what is learned lands in the rows that the facts use.
    config = facts.config.model_copy(update={"max_items": 2**30, "max_users": 2**30})
    stand_in, learner = Facts(config), Learner(facts.config, watch_text)
    stand_in.users.ids, stand_in.catalogue.ids = facts.users.ids, facts.catalogue.ids
    runtime = Runtime(stand_in, learner)
    stand_in.catalogue.open_all(facts.catalogue)
    stand_in.users.table["key"][: len(facts.users.ids.names)] = facts.users.table["key"][: len(facts.users.ids.names)]
    dated = heapq.merge(_items(facts), _impressions(facts), _interactions(facts), key=lambda pair: pair[0])
    Writer(runtime).apply((event for _, event in dated), None)
    return learner


def _items(facts: Facts) -> _Dated:
    catalogue = facts.catalogue
    table = catalogue.table[: facts.item_rows]
    times = np.where(table["born"] == UNDATED, -np.inf, table["born"])
    rows = np.argsort(times, kind="stable")
    for row in rows[table["is_posted"][rows]].tolist():
        if item := catalogue.stored(row):
            yield times.item(row), item


def _interactions(facts: Facts) -> _Dated:
    user_ids, item_ids, kinds = facts.users.ids.names, facts.catalogue.ids.names, facts.feedback.kinds
    now = facts.now  # no event can be later, unless its clock was wrong
    for owner, (item_row, code, _, time) in _in_time_order(facts.users.histories, len(user_ids)):
        kind, time = kinds[code], min(time, now)
        yield time, Interaction(user_ids[owner], item_ids[item_row], time, kind.type, rating=kind.rating)


def _impressions(facts: Facts) -> _Dated:
    user_ids, item_ids = facts.users.ids.names, facts.catalogue.ids.names
    for owner, (item_row, time, *_) in _in_time_order(facts.users.shown, len(user_ids)):
        yield time, Interaction(user_ids[owner], item_ids[item_row], min(float(time), facts.now), IMPRESSION)


def _in_time_order(lists: Ragged, users: int) -> Iterator[tuple[int, Array]]:
    """Every user's records, each with its user's row."""
    records, owners = flattened(lists, users)
    order = np.argsort(records["time"], kind="stable")
    for start in range(0, len(order), _PIECE):
        piece = order[start : start + _PIECE]
        yield from zip(owners[piece].tolist(), records[piece].tolist(), strict=True)
