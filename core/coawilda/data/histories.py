"""A user's history, and the longer list of seen items that sums it up. Both are kept in order of time."""

from typing import NamedTuple

import numpy as np

from coawilda.data.standing import Standing, faded, standing_of
from coawilda.kernels.arrays import Array, Record, record_type
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.ragged import Lists, drop_oldest, push, remove_item, values_of
from coawilda.kernels.structs import struct

# `tag` is part of the hash of the event's id, or 0 for none.
PAST_EVENT = record_type([("item_row", "i4"), ("type", "u2"), ("tag", "u2"), ("time", "f8")])
# Of the user's events on the item that still stand: the latest's time, the strongest's type, and how many there are.
SEEN_ITEM = record_type([("item_row", "i4"), ("time", "u4"), ("type", "u2"), ("count", "u1"), ("families", "u1")])

_MOST_COUNT = 255


@struct
class Histories(NamedTuple):
    """What kernels see of all users' events and seen items."""

    events: Lists
    seen: Lists
    feedback: Array
    max_history: int
    max_seen: int
    half_life: float  # trending's, in seconds


class Liking(NamedTuple):
    """How an event changed a user's liking of an item."""

    is_added: bool  # the event is a liking, and nothing that is dated later voids it
    before: float  # the weight that stood; 0 for none, or for a dislike
    after: float
    taken_back: float  # the weight that no longer counts
    other_time: float  # of the liking that was taken back, or else of their nearest other event on it; -inf for none
    # A user adds to an item's trending count only the one liking that is worth most. This is the change, as of a time.
    trend: float
    trend_time: float


NO_CHANGE = Liking(False, 0.0, 0.0, 0.0, -np.inf, 0.0, 0.0)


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

    kind, liking = histories.feedback[touch.type], NO_CHANGE
    if kind.weight != 0 or kind.undoes:
        liking = _update_seen(histories, touch.user_row, events, place)
    drop_oldest(histories.events, touch.user_row, histories.max_history)
    return liking


@inline
def _update_seen(histories: Histories, user_row: int, events: Array, newest: int) -> Liking:
    event, weight = events[newest], np.float64(histories.feedback[events[newest].type].weight)
    place = place_of(values_of(histories.seen, user_row), event.item_row)
    if place >= 0:
        liking = _revise(histories, user_row, place, events, newest)
    else:
        push(histories.seen, user_row, histories.max_seen + 1)
        seen = values_of(histories.seen, user_row)
        entry = seen[len(seen) - 1]
        entry.item_row, entry.time, entry.type = event.item_row, whole_seconds(event.time), event.type
        entry.count, entry.families = weight > 0, histories.feedback[event.type].family * (weight > 0)
        liking = Liking(bool(weight > 0), 0.0, max(weight, 0.0), 0.0, -np.inf, max(weight, 0.0), event.time)
        if weight > 0 or _standing(histories, events, entry, -1, -1).is_seen:
            _move_into_order(seen, len(seen) - 1)
        else:
            remove_item(histories.seen, user_row, event.item_row)
    drop_oldest(histories.seen, user_row, histories.max_seen)
    return liking


@inline
def _revise(histories: Histories, user_row: int, place: int, events: Array, newest: int) -> Liking:
    """Bring a seen item up to date with one more event."""
    seen, time = values_of(histories.seen, user_row), events[newest].time
    entry = seen[place]
    if newest == 0 and len(events) > 1 and time < entry.time <= events[1].time - 1:
        return NO_CHANGE  # it is older than events that the history has dropped, which may have voided it
    before, after = _standing(histories, events, entry, newest, newest), _standing(histories, events, entry, newest, -1)
    is_added = histories.feedback[events[newest].type].weight > 0 and after.likings > 0
    is_added = is_added and (after.likings > before.likings or after.time == time)
    other_time = np.float64(entry.time) if time >= entry.time else _nearest_time(events, newest, np.float64(entry.time))
    liking = _change(histories, before, after, is_added, other_time)

    # The count and the families outlast the history.
    dropped = max(int(np.int64(entry.count)) - before.likings, 0) if after.likings else 0
    families = entry.families & (255 - before.families) if dropped else 0
    has_moved = is_added or whole_seconds(after.time) != entry.time
    _set(entry, after, dropped, families)
    if not after.is_seen:
        remove_item(histories.seen, user_row, entry.item_row)
    elif has_moved:
        _move_into_order(seen, place)
    return liking


@inline
def _change(histories: Histories, before: Standing, after: Standing, is_added: bool, other_time: float) -> Liking:
    taken_back = 0.0 if is_added else max(before.weight - after.weight, 0.0)
    if after.strongest_time < before.strongest_time and after.weight == before.weight and not is_added:
        taken_back = before.weight  # one of several purchases
    time = max(before.peak_time, after.peak_time)
    trend = faded(after.peak_weight, time - after.peak_time, histories.half_life)
    trend -= faded(before.peak_weight, time - before.peak_time, histories.half_life)
    other_time = before.strongest_time if taken_back else other_time
    return Liking(is_added, before.weight, after.weight, taken_back, other_time, trend, time)


@inline
def _standing(histories: Histories, events: Array, entry: Record, newest: int, skipped: int) -> Standing:
    newest, skipped = int(np.int64(newest)), int(np.int64(skipped))  # or numba compiles a copy for each constant
    return standing_of(histories.feedback, histories.half_life, events, entry, newest, skipped)


@inline
def _set(entry: Record, standing: Standing, dropped: int, dropped_families: int) -> None:
    entry.time, entry.type = whole_seconds(standing.time), standing.type
    entry.count, entry.families = min(standing.likings + dropped, _MOST_COUNT), standing.families | dropped_families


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
    seen, events = values_of(histories.seen, user_row), values_of(histories.events, user_row)
    place, liking = place_of(seen, item_row), NO_CHANGE
    if place >= 0:
        nothing = Standing(False, 0, 0, 0, 0.0, -np.inf, -np.inf, 0.0, -np.inf)
        liking = _change(histories, _standing(histories, events, seen[place], -1, -1), nothing, False, -np.inf)
    remove_item(histories.events, user_row, item_row)
    remove_item(histories.seen, user_row, item_row)
    return liking


@kernel
def sum_up_users(histories: Histories, user_rows: Array) -> None:
    """After a merge or a change of weights, make these users' seen items agree with their histories."""
    for user_row in user_rows:
        events, seen, kept = values_of(histories.events, user_row), values_of(histories.seen, user_row), 0
        for place in range(len(seen)):
            standing = _standing(histories, events, seen[place], -1, -1)
            if standing.is_seen:
                seen[kept] = seen[place]
                _set(seen[kept], standing, 0, 0)
                _move_into_order(seen[: kept + 1], kept)
                kept += 1
        histories.seen.spans[user_row].length = kept
        drop_oldest(histories.seen, user_row, histories.max_seen)
