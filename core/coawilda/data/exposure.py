"""What was shown: to each user, and in all. It is kept apart from histories, which it would soon crowd out."""

from typing import NamedTuple

import numpy as np

from coawilda.data.clock import SLACK
from coawilda.data.histories import place_of, whole_seconds
from coawilda.kernels.arrays import Array, Record, record_type
from coawilda.kernels.jit import inline, jitable
from coawilda.kernels.ragged import Lists, ensure_room, push, values_of
from coawilda.kernels.simd import prefetch
from coawilda.kernels.structs import struct

# An item that a user was shown, latest last: when and in which slot, from 0, and whether they then clicked it.
# `count` is of the showings since they last clicked it, and fades.
SHOWN_ITEM = record_type([("item_row", "i4"), ("time", "u4"), ("count", "u2"), ("slot", "u1"), ("is_clicked", "?")])
# An item's impressions: their count as of the last one, fading by half each day, and the dates of the first and last.
ITEM_EXPOSURE = record_type([("count", "f8"), ("first", "f8"), ("last", "f8")])

# One impression, and the user's exposure to the item just before it.
SHOWING = record_type(
    [
        ("earlier_time", "u4"),
        ("earlier_count", "u2"),
        ("earlier_slot", "u1"),
        ("earlier_clicked", "?"),
        ("slot", "u2"),
        ("was_clicked", "?"),  # its click arrived first
        ("is_repeated", "?"),  # the same impression was reported before
    ]
)

LAST_SLOT = 255
DAY = 86400.0
_FATIGUE_HALF_LIFE = 14 * DAY
_CLICK_WINDOW = 6 * 3600.0  # a click this soon after an impression is its result
_SKEW = 5.0  # seconds by which a click may be dated before its impression
_LIST_LIFE = 1800.0  # or this many, if both name the same list
_EARLY_CLICKS = 32  # how far back among the seen items such a click is looked for


@struct
class Exposures(NamedTuple):
    """What kernels see of what was shown: by user, and by item."""

    shown: Lists
    items: Array
    max_exposure: int


@inline
def fatigue(entry: Record, now: float) -> float:
    """How many times a user has passed over an item. Old showings count less, so that it can come back."""
    if entry.is_clicked:
        return 0.0
    return float(entry.count * 2.0 ** (-max(now - entry.time, 0.0) / _FATIGUE_HALF_LIFE))


@jitable
def add_impressions(
    exposures: Exposures, user: Record, seen: Array, touches: Array, time: float, showings: Array
) -> int:
    """Enter items that were shown together, and describe them in `showings`. Returns how many were not repeated."""
    items, count = exposures.items, 0
    for touch in touches:
        prefetch(items, touch.item_row)
    ensure_room(exposures.shown, touches[0].user_row, min(len(touches), exposures.max_exposure))
    for place in range(len(touches)):
        _add_for_user(exposures, user, seen, touches[place], time, showings[place])
    for place in range(len(touches)):
        if not showings[place].is_repeated:
            _count_for_item(items[touches[place].item_row], time)
            count += 1
    return count


@inline
def _add_for_user(exposures: Exposures, user: Record, seen: Array, touch: Record, time: float, showing: Record) -> None:
    shown, second = values_of(exposures.shown, touch.user_row), whole_seconds(time)
    place = place_of(shown, touch.item_row)
    showing.earlier_time, showing.earlier_count, showing.earlier_slot, showing.earlier_clicked = 0, 0, 0, False
    if place >= 0:
        entry = shown[place]
        showing.earlier_time, showing.earlier_count = entry.time, entry.count
        showing.earlier_slot, showing.earlier_clicked = entry.slot, entry.is_clicked

    # A list is told by its id, or else by its time. It may come in several rows, but holds no item twice.
    list_key = touch.list_key if touch.list_key else second
    is_same_list = user.list_key == list_key and not (touch.starts_list and not touch.list_key)
    is_same_time = place >= 0 and showing.earlier_time == second
    is_backfill = len(shown) > 0 and time < shown[len(shown) - 1].time - SLACK
    is_in_list = is_same_time if is_backfill else place >= max(len(shown) - int(user.list_length), 0)
    showing.is_repeated = touch.list_key != 0 and is_same_list and is_in_list and is_same_time
    if showing.is_repeated:
        return
    showing.slot = user.list_length if is_same_list and not is_in_list else 0
    user.list_key, user.list_length = list_key, min(showing.slot + 1, LAST_SLOT)

    window = _LIST_LIFE if touch.list_key and touch.list_key == user.clicked_list else _SKEW
    credited = np.float64(showing.earlier_time) if showing.earlier_clicked else -np.inf
    showing.was_clicked = _came_first(seen, touch.item_row, time - window, credited, time)
    _count_for_user(exposures, touch, place, second, is_backfill, showing)


@inline
def _count_for_user(
    exposures: Exposures, touch: Record, place: int, second: np.uint32, is_backfill: bool, showing: Record
) -> None:
    """A backfill goes in at its own date, so it never pushes out what was shown since."""
    shown, time = values_of(exposures.shown, touch.user_row), max(second, showing.earlier_time)
    passes = 2.0 ** ((np.float64(second) - time) / _FATIGUE_HALF_LIFE)
    if place >= 0:
        passes += fatigue(shown[place], np.float64(time))
    elif is_backfill and len(shown) >= exposures.max_exposure and time < shown[0].time:
        return
    else:
        push(exposures.shown, touch.user_row, exposures.max_exposure)
        shown = values_of(exposures.shown, touch.user_row)
        place = len(shown) - 1
    is_latest = second >= showing.earlier_time
    while place + 1 < len(shown) and (not is_backfill or (is_latest and shown[place + 1].time <= time)):
        shown[place] = shown[place + 1]
        place += 1
    while is_backfill and is_latest and place > 0 and shown[place - 1].time > time:
        shown[place] = shown[place - 1]
        place -= 1
    entry = shown[place]
    entry.item_row, entry.time, entry.count = touch.item_row, time, min(max(int(passes + 0.5), 1), 65535)
    entry.slot = showing.slot if is_latest else showing.earlier_slot
    entry.is_clicked = (showing.was_clicked and is_latest) or (showing.earlier_clicked and time == showing.earlier_time)


@inline
def _count_for_item(item: Record, time: float) -> None:
    if item.count == 0:
        item.first, item.last = time, time
    fade = 2.0 ** (-abs(time - item.last) / DAY)
    item.count = item.count * fade + 1 if time >= item.last else item.count + fade
    item.first, item.last = min(item.first, time), max(item.last, time)


@inline
def _came_first(seen: Array, item_row: int, earliest: float, credited: float, time: float) -> bool:
    """Whether the user's click on an impression is already in. One that `credited` an earlier showing is not."""
    for place in range(len(seen) - 1, max(len(seen) - _EARLY_CLICKS, 0) - 1, -1):
        entry = seen[place]
        if entry.time < earliest - 1:
            break
        if entry.item_row == item_row and entry.count > 0:
            return bool(entry.time <= time + _CLICK_WINDOW and entry.time > credited + _CLICK_WINDOW)
    return False


@inline
def showing_behind(shown: Array, item_row: int, time: float) -> int:
    """The place of the impression that a click at this time follows from, or -1."""
    place = place_of(shown, item_row)
    return place if place >= 0 and -_LIST_LIFE <= time - shown[place].time <= _CLICK_WINDOW else -1


@inline
def list_length(shown: Array, place: int) -> int:
    """Of the list in which an item was last shown, as far as the entries after it still tell."""
    last = place
    while last + 1 < len(shown) and shown[last + 1].slot > shown[last].slot:
        last += 1
    return int(shown[last].slot) + 1


class ExposureStats(NamedTuple):
    """How widely lists range over the catalogue. Each is None until there are impressions to tell it from."""

    coverage: float | None  # the share of listable items that were shown in the last day
    top_ten_share: float | None  # of recent impressions
    seconds_to_first_impression: float | None  # the median, over the newest items that have had one
    new_items_shown: float | None  # the share of the newest items that have had one
    loop_closure: float | None  # from 0, if lists cause none of the clicks, to 1, if they cause all


def exposure_stats(
    items: Array, born: Array, is_listable: Array, now: float, loop_closure: float | None
) -> ExposureStats:
    """The first three have a row for each item."""
    was_shown = items["count"] > 0
    shown = items[was_shown]
    if len(shown) == 0:
        return ExposureStats(None, None, None, None, loop_closure)
    recent = shown["count"] * np.exp2((shown["last"] - shown["last"].max()) / DAY)
    top_ten = np.partition(recent, -min(10, len(recent)))[-10:].sum() / recent.sum()
    coverage = np.count_nonzero(shown["last"][is_listable[was_shown]] > now - DAY) / max(is_listable.sum(), 1)
    new = np.flatnonzero(is_listable & (born > shown["first"].min()) & (born <= now))[-1000:]
    waits = (items["first"][new] - born[new])[was_shown[new]]
    wait = max(float(np.median(waits)), 0.0) if len(waits) else None
    return ExposureStats(
        float(coverage), float(top_ten), wait, len(waits) / len(new) if len(new) else None, loop_closure
    )
