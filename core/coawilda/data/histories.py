"""A user's history, and the longer list of seen items that sums it up. Both are kept in order of time."""

from typing import NamedTuple

import numpy as np

from coawilda.data.event_types import Family
from coawilda.kernels.arrays import Array, Record, record_type
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.ragged import Lists, drop_oldest, push, remove_item, values_of

# `tag` is part of the hash of the event's id, or 0 for none.
PAST_EVENT = record_type([("item_row", "i4"), ("type", "u2"), ("tag", "u2"), ("time", "f8")])
# Of the user's events on the item that still stand: the latest's time, the strongest's type, and how many there are.
SEEN_ITEM = record_type([("item_row", "i4"), ("time", "u4"), ("type", "u2"), ("count", "u1"), ("families", "u1")])

_PURCHASE, _RATING = int(Family.PURCHASE), int(Family.RATING)
_MOST_COUNT = 255


class Histories(NamedTuple):
    events: Lists
    seen: Lists
    feedback: Array
    max_history: int
    max_seen: int


class Liking(NamedTuple):
    """How an event changed a user's liking of an item."""

    before: float  # the weight that stood; 0 for none, or for a dislike
    after: float
    taken_back: float  # the weight that no longer counts
    other_time: float  # of the user's nearest other event on the item; -inf for none


@inline
def whole_seconds(time: float) -> np.uint32:
    """A time in four bytes, which cover the years 1970 to 2106."""
    return np.uint32(min(max(time, 0.0), 4294967295.0))


@inline
def place_of(entries: Array, item_row: int) -> int:
    """Where an item last stands in a list of records, or -1."""
    for place in range(len(entries) - 1, -1, -1):
        if entries[place].item_row == item_row:
            return place
    return -1


@kernel
def is_recorded(events: Array, item_row: int, time: float, tag: int) -> bool:
    """Whether a history already has this very event. It tells a retry long after the event's id was forgotten."""
    for place in range(len(events) - 1 if tag else -1, -1, -1):
        event = events[place]
        if event.time < time:
            break
        if event.time == time and event.tag == tag and event.item_row == item_row:
            return True
    return False


@jitable
def add_event(histories: Histories, touch: Record, time: float) -> Liking:
    push(histories.events, touch.user_row, histories.max_history + 1)  # so that the oldest still has its say below
    events = values_of(histories.events, touch.user_row)
    place = len(events) - 1
    while place > 0 and events[place - 1].time > time:
        events[place] = events[place - 1]
        place -= 1
    event = events[place]
    event.item_row, event.type, event.tag, event.time = touch.item_row, touch.type, touch.tag, time

    kind, liking = histories.feedback[touch.type], Liking(0.0, 0.0, 0.0, -np.inf)
    if kind.weight != 0 or kind.undoes:
        liking = _update_seen(histories, touch.user_row, events, place)
    drop_oldest(histories.events, touch.user_row, histories.max_history)
    return liking


@inline
def _update_seen(histories: Histories, user_row: int, events: Array, event_place: int) -> Liking:
    feedback, event = histories.feedback, events[event_place]
    kind, time = feedback[event.type], whole_seconds(event.time)
    place = place_of(values_of(histories.seen, user_row), event.item_row)
    is_new = place < 0
    if is_new:
        push(histories.seen, user_row, histories.max_seen + 1)
    seen = values_of(histories.seen, user_row)
    if is_new:
        place = len(seen) - 1
        entry = seen[place]
        entry.item_row, entry.time, entry.type, entry.count, entry.families = event.item_row, time, event.type, 0, 0
    entry = seen[place]

    count, other_time = entry.count, -np.inf if is_new else float(entry.time)
    before = float(feedback[entry.type].weight) if count else 0.0
    if kind.weight > 0 and (is_new or (count > 0 and time >= entry.time and not kind.family & _RATING)):
        _count(entry, feedback, event.type)  # the usual case needs no look at the history
    else:
        sum_up(entry, events, feedback, len(events) >= histories.max_history)
        if time < other_time:
            other_time = _nearest_time(events, event_place, other_time)
    after = float(feedback[entry.type].weight) if entry.count else 0.0
    taken_back = before - after if after < before else before * (entry.count < count and kind.undoes == _PURCHASE)

    if time >= entry.time:
        entry.time = time
        _move_into_order(seen, place)
    drop_oldest(histories.seen, user_row, histories.max_seen)
    return Liking(before, after, taken_back, other_time)


@inline
def _count(entry: Record, feedback: Array, code: int) -> None:
    if entry.count == 0 or feedback[code].weight > feedback[entry.type].weight:
        entry.type = code
    entry.count = min(int(entry.count) + 1, _MOST_COUNT)
    entry.families |= feedback[code].family


@jitable
def sum_up(entry: Record, events: Array, feedback: Array, may_lack_events: bool) -> None:
    """Work out a seen item afresh from the history, so that the order in which events arrived does not matter.

    Going back in time: an unlike voids earlier likes, and so on, and a rating voids earlier ratings. A return voids
    one purchase and all that led to it. A dislike stands unless something stronger came after it.
    """
    old_code = entry.type
    entry.count, entry.families = 0, 0
    voided, returns, has_returned = 0, 0, False
    for place in range(len(events) - 1, -2, -1):
        if place >= 0 and events[place].item_row != entry.item_row:
            continue
        if place < 0 and not may_lack_events:
            break
        code = events[place].type if place >= 0 else old_code  # which stands for events that the history has dropped
        kind = feedback[code]
        may_lack_events = may_lack_events and code != old_code
        is_void = kind.family & voided != 0
        voided |= (kind.undoes & (255 - _PURCHASE)) | (kind.family & _RATING)
        if kind.undoes:
            returns += kind.undoes == _PURCHASE
            has_returned = has_returned or kind.undoes == _PURCHASE
            entry.type = entry.type if entry.count else code
        elif kind.weight < 0 and not is_void:
            if entry.count == 0 or feedback[entry.type].weight <= -kind.weight:
                entry.type, entry.count, entry.families = code, 0, 0
            return
        elif returns and kind.family & _PURCHASE:
            returns -= 1
        elif kind.weight > 0 and not is_void and (kind.family & _PURCHASE or not has_returned):
            _count(entry, feedback, code)


@inline
def _nearest_time(events: Array, place: int, nearest: float) -> float:
    event = events[place]
    for other in range(len(events)):
        is_nearer = abs(events[other].time - event.time) < abs(nearest - event.time)
        if other != place and events[other].item_row == event.item_row and is_nearer:
            nearest = events[other].time
    return nearest


@inline
def _move_into_order(seen: Array, place: int) -> None:
    """Put an entry after all that are no later than it."""
    entry = seen[place]
    item_row, time, code, count, families = entry.item_row, entry.time, entry.type, entry.count, entry.families
    while place + 1 < len(seen) and seen[place + 1].time <= time:
        seen[place] = seen[place + 1]
        place += 1
    while place > 0 and seen[place - 1].time > time:
        seen[place] = seen[place - 1]
        place -= 1
    entry = seen[place]
    entry.item_row, entry.time, entry.type, entry.count, entry.families = item_row, time, code, count, families


@jitable
def erase_events(histories: Histories, user_row: int, item_row: int) -> Liking:
    seen = values_of(histories.seen, user_row)
    place, weight, time = place_of(seen, item_row), 0.0, -np.inf
    if place >= 0 and seen[place].count:
        weight, time = float(histories.feedback[seen[place].type].weight), float(seen[place].time)
    remove_item(histories.events, user_row, item_row)
    remove_item(histories.seen, user_row, item_row)
    return Liking(weight, 0.0, weight, time)


@kernel
def sum_up_users(histories: Histories, user_rows: Array) -> None:
    """After a merge or a migration, make these users' seen items agree with their histories."""
    for user_row in user_rows:
        events = values_of(histories.events, user_row)
        for entry in values_of(histories.seen, user_row):
            may_lack_events = len(events) >= histories.max_history or place_of(events, entry.item_row) < 0
            sum_up(entry, events, histories.feedback, may_lack_events)
