"""Stream time: it follows the bulk of recent events, so that stray dates and late batches do not move it."""

import numpy as np

from coawilda.kernels.arrays import Array, Record
from coawilda.kernels.jit import kernel

_WINDOW = 9
_DAY = 86400.0
_MOST_PATIENCE = 2000

CLOCK = np.dtype(
    [
        ("now", np.float64),
        ("stamps", np.float64, (_WINDOW,)),  # the latest, in a ring
        ("ordered", np.float64, (_WINDOW,)),  # the same, sorted
        ("count", np.int64),
        ("support", np.int64),  # interactions since the clock last leapt
        ("dissent", np.int64),  # interactions in a row that lay far behind the clock
    ]
)


@kernel
def see_item(clocks: Array, stamp: float) -> None:
    """A publication date can only move the clock forward: catalogues are full of old ones."""
    clock = clocks[0]
    if clock.count == 0 or stamp > clock.now:
        _advance(clock, stamp)


@kernel
def see_interaction(clock: Record, stamp: float) -> None:
    horizon = _advance(clock, stamp)
    if clock.now <= horizon + _DAY:
        clock.support += 1
        clock.dissent = 0
        return
    clock.dissent += 1
    if clock.dissent > min(clock.support, _MOST_PATIENCE):
        clock.now, clock.support, clock.dissent = clock.ordered[_WINDOW // 2], 0, 0


@kernel
def _advance(clock: Record, stamp: float) -> float:
    """Move to the latest stamp that is in keeping with the others, and return the latest that would be."""
    if clock.count == 0:
        clock.now = stamp
        for place in range(_WINDOW):
            clock.stamps[place] = clock.ordered[place] = stamp
    ordered = clock.ordered
    _replace(ordered, clock.stamps[clock.count % _WINDOW], stamp)
    clock.stamps[clock.count % _WINDOW] = stamp
    clock.count += 1

    bulk = ordered[_WINDOW // 2]
    if bulk > clock.now + _DAY:
        clock.support = 0
    # Judged by the stream's own pace, but never so loosely that old strays make room for new ones.
    horizon: float = bulk + min(600 + 20 * (bulk - ordered[1]), 30 * _DAY)
    for candidate in ordered:
        if clock.now < candidate <= horizon:
            clock.now = candidate
    return horizon


@kernel
def _replace(ordered: Array, old: float, new: float) -> None:
    place = 0
    while ordered[place] != old:
        place += 1
    while place + 1 < len(ordered) and ordered[place + 1] < new:
        ordered[place] = ordered[place + 1]
        place += 1
    while place > 0 and ordered[place - 1] > new:
        ordered[place] = ordered[place - 1]
        place -= 1
    ordered[place] = new
