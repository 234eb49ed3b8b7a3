"""For each item, a bounded list of the items that go with it, each with a weight, in order of row."""

import numpy as np

from coawilda.kernels.arrays import Array, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import shift_on
from coawilda.kernels.ragged import Lists, Ragged, push

PARTNER = record_type([("item_row", np.int32), ("weight", np.float32)])


def new_lists() -> Ragged:
    return Ragged(PARTNER)


@inline
def strengthen(lists: Lists, row: int, partner: int, weight: np.float32) -> int:
    """Add to a partner's weight and return −1; or if the list lacks it, return the offset at which to `insert` it.

    The two are apart so that this one makes no call, which lets the compiler drop its reference counting.
    """
    span, slots = lists.spans[row], lists.values
    place = _find(slots, span.start, span.length, partner)
    if place < span.start + span.length and slots[place].item_row == partner:
        slots[place].weight += weight
        return -1
    return int(place - span.start)


@inline
def _find(slots: Array, first: int, count: int, partner: int) -> int:
    """The first place whose partner is not below this one."""
    while count > 0:
        half = count // 2
        first += (count - half) * (slots[first + half].item_row < partner)  # a branch here would be a coin toss
        count = half
    return first


@kernel
def insert(lists: Lists, row: int, offset: int, partner: int, weight: np.float32, kept: int) -> None:
    """A list that reaches twice `kept` is cut to its `kept` strongest. Takes up to `4 * kept + 4` of the room made."""
    last = push(lists, row, 2 * kept)
    span = lists.spans[row]
    shift_on(lists.values[span.start + offset : last + 1].view(np.int64))  # as plain words, which move in blocks
    slot = lists.values[span.start + offset]
    slot.item_row, slot.weight = partner, weight
    if span.length == 2 * kept:
        _keep_strongest(lists.values[span.start : last + 1], kept)
        span.length = kept


@kernel
def _keep_strongest(slots: Array, kept: int) -> None:
    """Move the strongest to the front, in their order."""
    # Positive floats order as their bits do, so the weakest weight that stays can be found bit by bit.
    least = 0
    for bit in range(30, -1, -1):
        if _count_from(slots, least | 1 << bit) >= kept:
            least |= 1 << bit
    ties = kept - _count_from(slots, least + 1)
    count = 0
    for slot in slots:
        bits = np.float32(slot.weight).view(np.int32)
        if bits > least or (bits == least and ties > 0):
            ties -= bits == least
            slots[count] = slot
            count += 1


@inline
def _count_from(slots: Array, least_bits: int) -> int:
    count = 0
    for place in range(len(slots)):
        count += int(np.float32(slots[place].weight).view(np.int32) >= least_bits)
    return count
