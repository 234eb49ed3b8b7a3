"""Which of a user's events on an item still stand, after returns, unlikes, dislikes and new ratings."""

from typing import NamedTuple

import numpy as np

from coawilda.data.event_types import Family
from coawilda.kernels.arrays import Array, Record
from coawilda.kernels.jit import inline, jitable

_PURCHASE, _RATING, _DISLIKE = int(Family.PURCHASE), int(Family.RATING), int(Family.DISLIKE)


class Standing(NamedTuple):
    """The likings that stand. It depends on the events' dates, not on the order in which they arrived."""

    is_seen: bool  # false if nothing happened but a dislike that was taken back
    likings: int
    families: int
    type: int  # the strongest liking's; with none, that of the dislike or the undoing
    weight: float  # the strongest liking's; 0 for none
    strongest_time: float
    time: float  # the latest liking's; with none, the latest event's
    peak_weight: float  # of the liking that is worth the most to trending, once all have faded
    peak_time: float


@jitable
def standing_of(feedback: Array, half_life: float, events: Array, entry: Record, newest: int, skipped: int) -> Standing:
    """Go back through a history, for the item of a seen `entry`, leaving out the event at `skipped`.

    An unlike voids earlier likes, and so on, and a rating voids earlier ratings. A return voids one purchase and all
    that led to it. A dislike voids all before it, and stands unless something stronger came after it.

    The entry sums up all events but the one at `newest`. If none of those is of its type, the history has dropped that
    event, and it is counted as the oldest.
    """
    is_seen, likings, families, strongest, weight = False, 0, 0, int(np.int64(entry.type)), 0.0
    strongest_time = liked_time = last_time = peak_time = -np.inf
    peak_weight, voided, returns, has_returned, is_dropped = 0.0, 0, 0, False, True
    for place in range(len(events) - 1, -2, -1):
        if place >= 0:
            if events[place].item_row != entry.item_row or place == skipped:
                continue
            code, time = int(np.int64(events[place].type)), float(events[place].time)
            is_dropped = is_dropped and (code != entry.type or place == newest)
        elif is_dropped:
            code, time = int(np.int64(entry.type)), _dropped_time(events, entry, newest)
        else:
            break

        kind = feedback[code]
        own, is_purchase = np.float64(kind.weight), kind.family & _PURCHASE != 0
        is_void = kind.family & voided != 0 and not (is_purchase and own > 0)
        voided |= (kind.undoes & (255 - _PURCHASE)) | (kind.family & _RATING)
        if (own == 0 and not kind.undoes) or kind.undoes == _DISLIKE or (is_void and kind.family == _DISLIKE):
            continue
        strongest = strongest if is_seen else code
        is_seen, last_time = True, max(last_time, time)
        if kind.undoes == _PURCHASE:
            returns, has_returned = returns + 1, True
        elif own < 0 and not is_void:
            if weight <= -own:
                return Standing(True, 0, 0, code, 0.0, -np.inf, last_time, 0.0, -np.inf)
            break
        elif returns and is_purchase:
            returns -= 1
        elif own > 0 and not is_void and (is_purchase or not has_returned):
            likings, families, liked_time = likings + 1, families | kind.family, max(liked_time, time)
            if own > weight:
                strongest, weight, strongest_time = code, own, time
            is_peak = likings == 1 or (own > peak_weight and faded(own, peak_time - time, half_life) > peak_weight)
            peak_weight, peak_time = (own, time) if is_peak else (peak_weight, peak_time)
    time = liked_time if likings else last_time
    return Standing(is_seen, likings, families, strongest, weight, strongest_time, time, peak_weight, peak_time)


@inline
def faded(weight: float, age: float, half_life: float) -> float:
    return float(weight * 2.0 ** (-age / half_life)) if weight else 0.0


@inline
def _dropped_time(events: Array, entry: Record, newest: int) -> float:
    oldest = 1 if newest == 0 else 0
    return float(min(entry.time, events[oldest].time if oldest < len(events) else np.inf))
