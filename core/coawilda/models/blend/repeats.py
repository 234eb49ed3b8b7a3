"""What a user's own past says about having an item again."""

import numpy as np

from coawilda.arrays import Array, Floats, Rows
from coawilda.jit import kernel

# Each feature's weight before anything is learned.
REPEAT_FEATURES = {"had before": 0.5, "times had": 1.0, "had lately": 0.2, "had last": 0.0}


def describe_repeats(repeats: Rows, candidates: Rows, out: Floats) -> None:
    _describe(repeats, np.argsort(repeats, kind="stable"), candidates, out)


@kernel
def _describe(repeats: Rows, order: Array, candidates: Rows, out: Floats) -> None:
    for place in range(len(candidates)):
        row = candidates[place]
        first, beyond = 0, len(order)
        while first < beyond:
            middle = (first + beyond) // 2
            if repeats[order[middle]] < row:
                first = middle + 1
            else:
                beyond = middle
        while beyond < len(order) and repeats[order[beyond]] == row:
            beyond += 1
        out[0, place] = out[1, place] = out[2, place] = out[3, place] = 0
        if beyond > first:
            events_ago = len(repeats) - order[beyond - 1]
            out[0, place] = 1
            out[1, place] = np.log(beyond - first)
            out[2, place] = np.log(1 + 100 / events_ago) / 2
            out[3, place] = events_ago == 1
