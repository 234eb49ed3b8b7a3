"""The filter stage: the one rule for which items may be in a list. It applies before anything is scored."""

import numpy as np

from coawilda.data.catalogue import LIVE
from coawilda.data.facts import FactArrays
from coawilda.kernels.arrays import Array, Record, Rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.ragged import values_of
from coawilda.pipeline.query import Request
from coawilda.steps import STRANGER


@kernel
def eligible(facts: FactArrays, closed: Array, request: Request, seen: Array, rows: Rows) -> Rows:
    """Those of `rows` that may be listed, once each.

    `closed` is scratch. It counts the calls, and then holds for each row the last call that met it or ruled it out.
    """
    closed[0] += 3
    turn, had, named, feedback = closed[0], closed[0] - 1, closed[0] - 2, facts.histories.feedback
    if len(request.seen_types) and request.user_row != STRANGER:
        for event in values_of(facts.histories.events, request.user_row):
            if request.seen_types[event.type] and feedback[event.type].family == 0:  # a seen item has no bit for it
                closed[1 + event.item_row] = named
    for entry in seen:
        counts = _counts_as_had(entry, request) or closed[1 + entry.item_row] == named
        if feedback[entry.type].weight < 0 or (counts and not (request.include_seen or request.only_seen)):
            closed[1 + entry.item_row] = turn
        elif counts and entry.count:
            closed[1 + entry.item_row] = had
    for row in request.excluded:
        closed[1 + row] = turn

    items, mask, served = facts.items, request.selection.mask, request.served
    oldest, needs_posting = facts.clock[0].now - facts.max_age, facts.totals[0].has_catalogue != 0
    admitted, count = np.empty(len(rows), np.int32), 0
    for place in range(len(rows)):
        row = np.uint32(rows[place])
        item, mark = items[row], closed[1 + row]
        is_allowed = (mark == had if request.only_seen else mark != turn) & (len(mask) == 0 or mask[row])
        is_listable = (item.status == LIVE) & (item.is_posted | (not needs_posting))
        is_current = (item.published <= request.release_time) & (item.expires > request.expiry_time)
        admitted[np.uint32(count)] = row
        count += is_allowed & is_listable & is_current & (item.born >= oldest) & (not _holds(served, item.key))
        closed[1 + row] = turn
    return admitted[:count]


@inline
def _counts_as_had(entry: Record, request: Request) -> bool:
    if len(request.seen_types) == 0:
        return True
    return bool(entry.families & request.seen_families != 0 or request.seen_types[entry.type])


@inline
def _holds(keys: Array, key: np.uint32) -> bool:
    first, count = 0, len(keys)
    while count > 1:
        half = count // 2
        first, count = first + half * (keys[first + half] <= key), count - half
    return bool(count == 1 and keys[first] == key)
