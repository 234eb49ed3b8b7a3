"""What a user's own past says about having an item again."""

import numpy as np

from coawilda.kernels.arrays import Rows, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import scramble

# Each feature's weight before anything is learned.
REPEAT_FEATURES = {"had before": 0.5, "times had": 1.0, "had lately": 0.2, "had last": 0.0}


@kernel
def describe_repeats(repeats: Rows, candidates: Rows, out: Table) -> None:
    # Open addressing, a quarter full at most. A slot holds the place of its item's latest event, from 1.
    size = 16
    while size < 4 * len(repeats):
        size *= 2
    latest, times = np.zeros(size, np.int32), np.zeros(size, np.int32)
    for place in range(len(repeats)):
        slot = _slot(latest, repeats, repeats[place])
        latest[slot] = place + 1
        times[slot] += 1
    for place in range(len(candidates)):
        slot = _slot(latest, repeats, candidates[place])
        out[0, place] = out[1, place] = out[2, place] = out[3, place] = 0
        if times[slot]:
            events_ago = len(repeats) + 1 - latest[slot]
            out[0, place] = 1
            out[1, place] = np.log(times[slot])
            out[2, place] = np.log(1 + 100 / events_ago) / 2
            out[3, place] = events_ago == 1


@inline
def _slot(latest: Rows, repeats: Rows, row: np.int32) -> int:
    slot = scramble(int(row), 0) & (len(latest) - 1)
    while latest[slot] and repeats[latest[slot] - 1] != row:
        slot = (slot + 1) & (len(latest) - 1)
    return slot
