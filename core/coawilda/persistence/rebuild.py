"""Turns facts back into the stream that they came from, as nearly as they allow."""

import heapq
from collections.abc import Iterator

import numpy as np

from coawilda.data.catalogue import UNDATED
from coawilda.data.ledger import Facts
from coawilda.data.users import PAST_EVENT
from coawilda.events import Interaction, Item

_PIECE = 4096


def retell(facts: Facts) -> Iterator[Item | Interaction]:
    """Items as they are now, and the interactions that histories still hold, in time order."""
    timed = heapq.merge(_items(facts), _interactions(facts), key=lambda pair: pair[0])
    return (event for _, event in timed)


def _items(facts: Facts) -> Iterator[tuple[float, Item | Interaction]]:
    catalogue = facts.catalogue
    born = catalogue.table["born"][: facts.item_rows]
    times = np.where(born == UNDATED, -np.inf, born)
    for row in np.argsort(times, kind="stable").tolist():
        if catalogue.was_posted(row):
            yield times.item(row), catalogue.description(row)


def _interactions(facts: Facts) -> Iterator[tuple[float, Item | Interaction]]:
    users = facts.users
    user_ids, item_ids, types = users.ids.names, facts.catalogue.ids.names, facts.feedback.names
    events = np.concatenate([np.zeros(0, PAST_EVENT), *users.histories.pieces(len(user_ids))])
    owners = np.repeat(np.arange(len(user_ids), dtype=np.int32), users.histories.lengths(len(user_ids)))
    order = np.argsort(events["time"], kind="stable")
    for start in range(0, len(order), _PIECE):
        piece = order[start : start + _PIECE]
        for owner, (item_row, code, time) in zip(owners[piece].tolist(), events[piece].tolist(), strict=True):
            yield time, Interaction(user_ids[owner], item_ids[item_row], time, types[code])
