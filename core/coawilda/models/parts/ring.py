"""A place for each of the latest steps. Where a step goes follows from its serial, so there is no cursor to keep."""

from coawilda.kernels.arrays import Array, grown
from coawilda.kernels.jit import inline
from coawilda.steps import Steps


def with_room(ring: Array, steps: Steps, limit: int) -> Array:
    """The ring, grown to hold these steps. Its size depends on their last serial alone, and so not on batching."""
    if len(ring) == limit or not len(steps):
        return ring
    size = min(1 << int(steps["serial"][-1]).bit_length(), limit)
    return grown(ring, size)[:size] if size > len(ring) else ring


@inline
def slot_of(ring: Array, serial: int) -> int:
    return (serial - 1) % len(ring)
