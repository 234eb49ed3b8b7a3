"""Each item's strongest partners, in a small hash table that doubles up to a cap. Past it, weak partners give way.

A slot is any record with an `item_row` first and a float32 `weight`, where 0 marks a free one.
"""

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Record, Rows, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import wide
from coawilda.kernels.ragged import Lists, Ragged, move_to_end, room_taken
from coawilda.kernels.simd import prefetch, trailing_zeros

_BUCKET = 8
# Once all tables together have this many slots, one doubles past a few only for an item with much weight per slot.
_SLOT_BUDGET = 1 << 22
_FEW_PARTNERS = 32
_WEIGHT_PER_SLOT = 48


# One direction of a pair of items in a history. `is_forward` if `partner` came later, with `apart` items between.
PAIR = record_type([("row", "i4"), ("partner", "i4"), ("apart", "i2"), ("is_forward", "i2"), ("weight", "f4")])


@kernel
def pairs_of(item_row: int, earlier: Rows, later: Rows) -> Array:
    """An item with each of its neighbours, which come nearest first, both ways. Their weights are left unset."""
    pairs, count = np.empty(2 * (len(earlier) + len(later)), PAIR), 0
    for place in range(len(earlier) + len(later)):
        is_earlier = place < len(earlier)
        apart = place if is_earlier else place - len(earlier)
        other, to, back = earlier[apart] if is_earlier else later[apart], pairs[count], pairs[count + 1]
        to.row, to.partner, to.apart, to.is_forward = other, item_row, apart, is_earlier
        back.row, back.partner, back.apart, back.is_forward = item_row, other, apart, not is_earlier
        count += 2 * (other != item_row)
    return pairs[:count]


@kernel
def strengthen(partners: Lists, pairs: Array, totals: Floats, most: int, blank: Array) -> None:
    """Add each pair's weight to its row's slot for the partner, unless it is too weak to get one.

    `totals` has all the weight that each row was given, and `blank` holds one free slot. Each row that is named takes
    up to `2 * most` of the room that was made.
    """
    spans, slots, index = partners.spans, partners.values, 0
    for pair in pairs:
        span = spans[np.uint32(pair.row)]
        prefetch(slots, span.start + _bucket(pair.partner, span.length))
    while index < len(pairs):
        pair = pairs[index]
        span = spans[np.uint32(pair.row)]
        if span.length == 0:
            _double(partners, pair.row, blank)
        place = place_of_partner(slots, span, pair.partner)
        if place >= 0:
            slots[np.uint64(place)].weight += pair.weight
            index += 1
            continue
        weakest = _weakest(slots, span.start + _bucket(pair.partner, span.length))
        slot = slots[np.uint64(weakest)]
        is_deserved = span.length < _FEW_PARTNERS or totals[pair.row] > span.length * _WEIGHT_PER_SLOT
        if slot.weight > 0 and span.length < most and (is_deserved or room_taken(partners) < _SLOT_BUDGET):
            _double(partners, pair.row, blank)
            continue
        if pair.weight < slot.weight:  # a newcomer that cannot take the weakest slot wears it down for the next
            slot.weight -= pair.weight * np.float32(0.5)
        else:
            slots[np.uint64(weakest)] = blank[0]
            slot.item_row, slot.weight = pair.partner, pair.weight
        index += 1


@kernel
def prefetch_partners(partners: Lists, rows: Rows) -> None:
    """Tables lie far apart in memory. Asking for the start of them all at once spares a wait for each."""
    spans, slots = partners.spans, partners.values
    for row in rows:
        span = spans[np.uint32(row)]
        for line in range(min(span.length * slots.itemsize // 64, 8)):
            prefetch(slots, span.start + line * 64 // slots.itemsize)


@inline
def place_of_partner(slots: Array, span: Record, partner: int) -> int:
    """Where a table that is not empty has a partner, or -1. It takes no branch, since each would be a coin toss."""
    first, matches = span.start + _bucket(partner, span.length), 0
    for place in range(_BUCKET):
        matches |= wide(slots[np.uint64(first + place)].item_row == partner) << place
    return int((first + trailing_zeros(matches | 1 << _BUCKET) + 1) * (matches != 0) - 1)


@inline
def _weakest(slots: Array, first: int) -> int:
    least = 1 << 62
    for place in range(_BUCKET):  # positive floats order as their bits do
        least = min(least, wide(np.float32(slots[np.uint64(first + place)].weight).view(np.int32)) * _BUCKET + place)
    return first + least % _BUCKET


@inline
def _bucket(partner: int, slots: int) -> int:
    return int((wide(partner) * 0x9E3779B1 >> 16) & max(slots - _BUCKET, 0))


@kernel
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
