"""The filter stage: the one rule for which items may be in a list. It applies before anything is scored."""

import numpy as np

from coawilda.data.catalogue import LIVE
from coawilda.data.facts import FactArrays
from coawilda.kernels.arrays import Array, Rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.prefetching import prefetch_ahead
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
    types, is_barred = request.seen_types, not (request.include_seen or request.only_seen)
    for place in range(len(seen)):
        entry = seen[place]
        mark = np.uint32(1 + entry.item_row)
        counts = len(types) == 0 or entry.families & request.seen_families or types[entry.type] or closed[mark] == named
        if feedback[entry.type].weight < 0 or (counts and is_barred):
            closed[mark] = turn
        elif counts and entry.count:
            closed[mark] = had
    for row in request.excluded:
        closed[1 + row] = turn

    items, mask, served = facts.items, request.selection.mask, request.served
    oldest, needs_posting = facts.clock[0].now - facts.max_age, facts.totals[0].has_catalogue != 0
    for place in range(len(rows) if len(mask) else 0):
        row = np.uint32(rows[place])
        closed[row + 1] = closed[row + 1] if mask[row] else turn
    for place in range(len(rows) if len(served) else 0):
        if _holds(served, items[rows[place]].key):
            closed[1 + rows[place]] = turn

    release_time, expiry_time, only_seen = request.release_time, request.expiry_time, request.only_seen
    admitted, count = np.empty(len(rows), np.int32), 0
    for place in range(len(rows)):  # with no branch, since each would be a coin toss
        prefetch_ahead(items, rows, place)
        prefetch_ahead(closed, rows, place)
        row = np.uint32(rows[place])
        item, last = items[row], closed[np.uint32(row + 1)]
        is_allowed = (last == had) | ((last != turn) & (not only_seen))
        is_listable = (item.status == LIVE) & (item.is_posted | (not needs_posting))
        is_current = (item.published <= release_time) & (item.expires > expiry_time) & (item.born >= oldest)
        admitted[np.uint32(count)] = row
        count += is_allowed & is_listable & is_current
        closed[np.uint32(row + 1)] = turn
    return admitted[:count]


@inline
def _holds(keys: Array, key: np.uint32) -> bool:
    first, count = 0, len(keys)
    while count > 1:
        half = count // 2
        first, count = first + half * (keys[first + half] <= key), count - half
    return bool(count == 1 and keys[first] == key)
