"""Each item's strongest partners, in a small hash table that doubles up to a cap. Past it, weak partners give way.

A slot is any record with an `item_row` first and a float32 `weight`, where 0 marks a free one.
"""

import numpy as np

from coawilda.kernels.arrays import Array
from coawilda.kernels.jit import inline
from coawilda.kernels.ragged import Lists, Ragged, move_to_end, room_taken
from coawilda.kernels.simd import trailing_zeros

_BUCKET = 8
# Once all tables together have this many slots, one doubles past a few only for an item with much weight per slot.
_SLOT_BUDGET = 1 << 22
_FEW_PARTNERS = 32
_WEIGHT_PER_SLOT = 48


@inline
def strengthen(
    partners: Lists, row: int, partner: int, weight: np.float32, total: np.float32, most: int, blank: Array
) -> int:
    """Add to a partner's weight, and return its place in `partners.values`, or -1 if it is too weak for one.

    `total` is all the weight that the row was given, and `blank` holds one free slot.
    A call takes up to `2 * most` of the room that was made.
    """
    span, slots = partners.spans[row], partners.values
    weakest = -1
    while True:
        if span.length:
            first, matches, least = span.start + _bucket(partner, span.length), 0, 1 << 62
            for place in range(_BUCKET):  # with no branch, since each would be a coin toss
                matches |= int(slots[np.uint64(first + place)].item_row == partner) << place
            if matches:
                slots[first + trailing_zeros(matches)].weight += weight
                return int(first + trailing_zeros(matches))
            for place in range(_BUCKET):  # positive floats order as their bits do
                bits = np.float32(slots[np.uint64(first + place)].weight).view(np.int32)
                least = min(least, int(bits) * _BUCKET + place)
            weakest = first + least % _BUCKET
            is_deserved = span.length < _FEW_PARTNERS or total > span.length * _WEIGHT_PER_SLOT
            may_grow = span.length < most and (is_deserved or room_taken(partners) < _SLOT_BUDGET)
            if slots[weakest].weight == 0 or not may_grow:
                break
        _double(partners, row, blank)
    slot = slots[weakest]
    if weight < slot.weight:  # a newcomer that cannot take the weakest slot wears it down for the next
        slot.weight -= weight * np.float32(0.5)
        return -1
    slots[weakest] = blank[0]
    slot.item_row, slot.weight = partner, weight
    return int(weakest)


@inline
def weight_between(partners: Lists, row: int, partner: int) -> np.float32:
    span, weight = partners.spans[row], np.float32(0)
    first = span.start + _bucket(partner, span.length)
    for place in range(first, first + min(span.length, _BUCKET)):
        weight += partners.values[place].weight * np.float32(partners.values[place].item_row == partner)
    return weight


@inline
def _bucket(partner: int, slots: int) -> int:
    return int((np.int64(partner) * 0x9E3779B1 >> 16) & max(slots - _BUCKET, 0))


@inline
def _double(partners: Lists, row: int, blank: Array) -> None:
    span, slots = partners.spans[row], partners.values
    old_start, old_length = span.start, span.length
    move_to_end(partners, row, max(2 * old_length, _BUCKET))
    span.length = span.room
    for place in range(span.start, span.start + span.length):
        slots[place] = blank[0]
    for old in range(old_start, old_start + old_length):
        if slots[old].weight > 0:
            place = span.start + _bucket(slots[old].item_row, span.length)
            while slots[place].weight > 0:
                place += 1
            slots[place] = slots[old]


def forget_partners(partners: Ragged, gone: Array) -> None:
    """Free every slot that names an item marked in `gone`."""
    partners.blank_items(gone)
