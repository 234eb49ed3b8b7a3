"""A request, and the query that describes its user to the signals."""

from typing import NamedTuple

import numpy as np

from coawilda.data.exposure import SHOWN_ITEM
from coawilda.data.facts import FactArrays
from coawilda.data.feedback import VIEW
from coawilda.data.histories import SEEN_ITEM, place_of, whole_seconds
from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Record, Rows
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.numeric import wide
from coawilda.kernels.ragged import values_of
from coawilda.steps import EVERYTHING, HISTORY, STRANGER, Query, Selection

_YEAR = 365 * 86400.0
_DISLIKES = 16
_DISLIKE_DEPTH = 200  # seen items among which they are looked for


class Request(NamedTuple):
    """What a caller wants of a list, in rows. Hidden, deleted, expired, too old and disliked items are never in it."""

    user_row: int
    user_key: int  # a hash of their id, which seeds exploration
    length: int
    serial: int  # steps so far
    expiry_time: float  # items that expire by then are left out
    release_time: float  # and so are items dated after this
    explore: float = 1.0
    include_seen: bool = False
    only_seen: bool = False
    is_reranking: bool = False  # of the rows `given`, rather than of retrieved ones
    seen_families: int = 0  # these count as having had an item, and so do the types set in `seen_types`
    seen_types: Array = np.zeros(0, np.bool_)  # by code; if empty, all types count
    recent: Rows = NO_ROWS  # items newer than anything in the user's history, oldest first
    given: Rows = NO_ROWS
    excluded: Rows = NO_ROWS
    served: Array = np.zeros(0, np.uint32)  # the keys of the items on earlier pages, sorted
    context: Array = np.zeros(0, np.uint16)
    selection: Selection = EVERYTHING


@jitable
def request_before(
    facts: FactArrays, touch: Record, length: int, serial: int, received: float, explore: float, include_seen: bool
) -> Request:
    """The list that a user would get just before an interaction."""
    no_rows, no_flags = np.empty(0, np.int32), np.empty(0, np.bool_)
    return Request(
        wide(touch.user_row),
        wide(facts.users[touch.user_row].key),
        wide(length),
        serial,
        facts.clock[0].now,
        received,
        explore,
        include_seen,
        False,
        False,
        0,
        no_flags,
        no_rows,
        no_rows,
        no_rows,
        np.empty(0, np.uint32),
        context_of(touch),
        Selection(no_flags, wide(0)),
    )


ANY_REQUEST = Request(STRANGER, 0, 1, 0, 0.0, 0.0)  # shows numba the types


@inline
def context_of(touch: Record) -> Array:
    codes, count = np.empty(len(touch.context), np.uint16), 0
    for code in touch.context:
        codes[count] = code
        count += code != 0
    return codes[:count]


@kernel
def query_for(facts: FactArrays, request: Request) -> Query:
    user_row, is_known = request.user_row, request.user_row != STRANGER
    seen = values_of(facts.histories.seen, user_row) if is_known else np.empty(0, SEEN_ITEM)
    shown = values_of(facts.exposures.shown, user_row) if is_known else np.empty(0, SHOWN_ITEM)
    has_liked = False
    for entry in seen:
        if entry.count:
            has_liked = True
            break
    if len(request.recent):
        seen = _with_recent(seen, request.recent, facts.histories.feedback, facts.clock[0].present)
    may_repeat = request.include_seen or request.only_seen or len(request.seen_types) > 0
    return query_of(
        facts, user_row if has_liked else STRANGER, seen, shown, request.serial, may_repeat, request.context
    )


@jitable
def query_of(
    facts: FactArrays, user_row: int, seen: Array, shown: Array, serial: int, include_seen: bool, context: Array
) -> Query:
    feedback = facts.histories.feedback
    history, strengths = np.empty(HISTORY, np.int32), np.empty(HISTORY, np.float32)
    length = latest_liked(seen, feedback, history, strengths)
    dislikes, count = np.empty(_DISLIKES + 1, np.int32), 0
    for place in range(len(seen) - 1, max(len(seen) - _DISLIKE_DEPTH, 0) - 1, -1):
        dislikes[count] = seen[place].item_row
        count += feedback[seen[place].type].weight < 0 and count < _DISLIKES
    return Query(
        user_row,
        history[:length],
        strengths[:length],
        facts.clock[0].present,
        serial,
        len(seen),
        include_seen,
        seen,
        dislikes[:count],
        shown,
        context,
        facts.totals[0].item_rows,
    )


@jitable
def latest_liked(seen: Array, feedback: Array, item_rows: Rows, strengths: Floats) -> int:
    """Fill the short history that models read, newest first, and return its length.

    Strengths are relative to the user's own mean, so a visitor who only views is heard as well as one who buys.
    What lies more than a year before their latest item fades, however little came between.
    """
    length, total = 0, 0.0
    for place in range(len(seen) - 1, -1, -1):
        if length == len(item_rows):
            break
        weight = feedback[seen[place].type].weight
        if weight > 0 and seen[place].count:
            years = (np.float64(seen[-1].time) - seen[place].time) / _YEAR
            item_rows[length], strengths[length] = seen[place].item_row, weight / max(years * years, 1.0)
            length, total = length + 1, total + weight
    for place in range(length):
        strengths[place] = min(strengths[place] * length / total, 3.0)
    return length


@inline
def _with_recent(seen: Array, recent: Rows, feedback: Array, now: float) -> Array:
    """The seen items as they would be if the user had just viewed these."""
    merged, length = np.empty(len(seen) + len(recent), SEEN_ITEM), len(seen)
    for place in range(length):
        merged[place] = seen[place]
    for row in recent:
        place, code, count, families = place_of(merged[:length], row), VIEW, 0, 0
        if place >= 0:
            entry = merged[place]
            is_stronger = entry.count > 0 or feedback[entry.type].weight < 0
            code, count, families = int(entry.type) if is_stronger else VIEW, int(entry.count), int(entry.families)
            for later in range(place + 1, length):
                merged[later - 1] = merged[later]
        length += place < 0
        entry = merged[length - 1]
        entry.item_row, entry.time, entry.type = row, whole_seconds(now), code
        entry.count = min(count + 1, 255) * (feedback[code].weight > 0)
        entry.families = families | feedback[VIEW].family
    return merged[:length]
