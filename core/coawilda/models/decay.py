"""Counts that fade, kept as log2(count) + time, with time in half-lives.

Such a level changes only when its item has an event, never underflows, and orders items as their faded counts do.
"""

import math
from typing import TypeVar

import numpy as np

from coawilda.kernels.jit import inline

# Puts every real level far above zero, which stands for no events.
_ORIGIN = 2.0**36
_COLD = -(2.0**20)
# No count is this large, so such a level was set before the clock went back.
_IMPOSSIBLE = np.float32(32)

Number = TypeVar("Number", float, np.float32)


@inline
def log_count(level: float, time: float) -> float:
    """log2 of the count at `time`."""
    return believed(lead_of(level, time), _COLD)


@inline
def lead_of(level: float, time: float) -> float:
    return level - (time + _ORIGIN)


@inline
def believed(lead: Number, floor: Number) -> Number:
    """A lead as log2 of a count, no lower than `floor`."""
    return lead if (lead > floor) & (lead <= _IMPOSSIBLE) else floor


@inline
def raised(level: float, time: float, amount: float) -> float:
    """The level after adding `amount` to the count at `time`."""
    return math.log2(2.0 ** max(log_count(level, time), -60.0) + amount) + (time + _ORIGIN)
