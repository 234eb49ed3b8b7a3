"""Counts that fade, kept as log2(count) + time, with time in half-lives.

Such a level changes only when its item has an event, never underflows, and orders items as their faded counts do.
"""

import math

from coawilda.jit import inline

# Puts every real level far above zero, which stands for no events.
_ORIGIN = 2.0**36
_COLD = -(2.0**20)
# No count is this large, so such a level was set before the clock went back.
_IMPOSSIBLE = 32.0


@inline
def log_count(level: float, time: float) -> float:
    """log2 of the count at `time`."""
    above = level - (time + _ORIGIN)
    return _COLD if above > _IMPOSSIBLE else max(above, _COLD)


@inline
def raised(level: float, time: float, amount: float) -> float:
    """The level after adding `amount` to the count at `time`."""
    return math.log2(2.0 ** max(log_count(level, time), -60.0) + amount) + (time + _ORIGIN)
