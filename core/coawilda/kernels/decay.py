"""Counts that fade, kept as levels: log2(count) + time, with time in half-lives.

A level changes only when its item has an event, never underflows, and orders items as their faded counts do. It is a
sum, so the order in which events are added does not matter.
"""

import math

from coawilda.kernels.jit import inline

# Puts every real level far above zero, which stands for no events.
_ORIGIN = 2.0**36


@inline
def log_count(level: float, time: float) -> float:
    """log2 of the count at `time`."""
    return level - (time + _ORIGIN)


@inline
def raised(level: float, time: float, amount: float) -> float:
    """The level after adding `amount`, which may be negative, to the count at `time`."""
    lead = log_count(level, time)
    if lead > 40:  # too small to tell
        return level
    count = 2.0 ** max(lead, -60.0) + amount
    return math.log2(count) + (time + _ORIGIN) if count > 1e-3 * abs(amount) else 0.0
