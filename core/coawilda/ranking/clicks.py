"""Trains a ranker on what was shown: logistic regression on whether each impression was clicked.

An impression's features wait in a ring, and a click that comes later changes its label there. Training draws on all
examples that are old enough for most clicks to have come. The slot and the length of the list get terms of their own,
which are left out when ranking.
"""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.knobs import knob
from coawilda.kernels.numeric import random_unit, scramble
from coawilda.kernels.simd import load, store
from coawilda.kernels.structs import struct
from coawilda.ranking.baseline import CLASSES
from coawilda.ranking.network import CENTRE, LEARNING, backward, descend, forward

RING = 1 << 16
INDEX = 4 * RING
# A click that comes before its impression is kept as EARLY, and trains nothing unless the impression follows.
VOID, EARLY, PASSED, CLICKED = range(4)
EXAMPLE = record_type([("user_row", "i4"), ("item_row", "i4"), ("slot", "u1"), ("length", "u1"), ("state", "u2")])
TALLY = record_type(
    [
        ("written", "i8"),  # examples
        ("positives", "i8"),
        ("updates", "i8"),
        ("owed", "f8"),  # examples to be trained on
        ("delay", "f8"),  # in examples: nine clicks in ten come sooner than this after their impression
        ("prompted", "f8"),  # recent likings that followed from an impression
        ("unprompted", "f8"),
        ("last_list", "f8"),  # its time
        ("rush", "f8"),  # the running share of lists that came hard on the one before
    ]
)
_UNIT = 1000  # features are kept in 16 bits, as multiples of its inverse
_BATCH = 32
_RATE = 0.05
_SQUARES_KEPT = 0.9998
_AVERAGED_UPDATES = 200
_REPLAYS = 10.0  # times that an example is trained on at first
_CLICKS_PER_SLOWDOWN = 30_000
_EVIDENCE = 100  # clicks on lists with which this model has half the say
_UNPROMPTED_SAY = 0.05  # of a liking that followed from no impression, against one that did
_BUSY_GAP = 0.5  # seconds between lists; a site that shows them faster has more than enough examples
_MEMORY = 5000.0  # in likings


@struct
class ClickModel(NamedTuple):
    network: Floats
    biases: Floats  # for slots and for lengths: each one's weight, and its squared gradients
    examples: Array
    values: Array  # their features
    index: Rows  # by a hash of the user and the item: where their latest example is in the ring
    tally: Array
    seed: int


@inline
def share_of_clicks(tallies: Array) -> float:
    """How much of a list's score this model gives. It grows with the evidence, and falls if few pages report."""
    tally = tallies[0]
    return float(tally.prompted / (tally.prompted + _UNPROMPTED_SAY * tally.unprompted + knob(91, _EVIDENCE)))


@inline
def count_liking(model: ClickModel, prompted: int, unprompted: int) -> None:
    tally, keep = model.tally[0], 1 - (prompted + unprompted) / _MEMORY
    tally.prompted = keep * tally.prompted + prompted
    tally.unprompted = max(keep * tally.unprompted + unprompted, 0.0)


@inline
def count_list(model: ClickModel, time: float) -> None:
    tally = model.tally[0]
    tally.rush += ((abs(time - tally.last_list) < _BUSY_GAP) - tally.rush) / 500
    tally.last_list = time


@inline
def is_sampled(model: ClickModel, user_row: int) -> bool:
    """Whether to take examples from this user for now. Fewer are needed once many are had, or if none is clicked."""
    tally = model.tally[0]
    gap = 1 + max(tally.positives // _CLICKS_PER_SLOWDOWN, tally.written // (100 * tally.positives + 2000))
    gap = min(gap * (1 + int(tally.rush > 0.9) * min(tally.written // 4000, 15)), 64)
    return bool(scramble(user_row, tally.written >> 14) % gap == 0)


@kernel
def add_example(model: ClickModel, user_row: int, item_row: int, features: Table, active: Rows, column: int) -> int:
    """Returns its place in the ring. The caller sets its state."""
    tally = model.tally[0]
    place = tally.written % RING
    tally.written += 1
    for feature in range(model.values.shape[1]):
        model.values[place, feature] = 0
    for feature in active:
        model.values[place, feature] = min(max(features[feature, column] * _UNIT, -32767.0), 32767.0)
    example = model.examples[place]
    example.user_row, example.item_row, example.state = user_row, item_row, VOID
    model.index[_slot(user_row, item_row)] = place
    return int(place)


@inline
def find_example(model: ClickModel, user_row: int, item_row: int, state: int) -> int:
    place = model.index[_slot(user_row, item_row)]
    example = model.examples[place]
    return (
        int(place) if example.user_row == user_row and example.item_row == item_row and example.state == state else -1
    )


@inline
def show_example(model: ClickModel, place: int, state: int, slot: int, length: int) -> None:
    example, tally = model.examples[place], model.tally[0]
    example.state, example.slot = state, min(slot, CLASSES - 1)
    example.length = min(int(4 * np.log2(length)), CLASSES - 1)
    tally.positives += state == CLICKED
    tally.owed += max(knob(93, _REPLAYS) / (1 + tally.positives / knob(94, _CLICKS_PER_SLOWDOWN)), 0.5)


@inline
def click_example(model: ClickModel, user_row: int, item_row: int) -> None:
    place, tally = find_example(model, user_row, item_row, PASSED), model.tally[0]
    if place >= 0:
        model.examples[place].state = CLICKED
        tally.positives += 1
        is_later = (tally.written - 1 - place) % RING > tally.delay
        tally.delay = min((tally.delay + 1) * (1.09 if is_later else 0.99) - 1, RING / 2)


@kernel
def train_on_clicks(model: ClickModel, width: int, newest: int) -> None:
    """Take the steps that are owed. The `newest` examples have had no time for a click."""
    tally, network, biases = model.tally[0], model.network, model.biases
    end = tally.written - newest - int(max(tally.delay, 0.0))
    span = end - max(tally.written - RING, 0)
    if tally.positives == 0 or span <= 0:
        tally.owed = 0
    if tally.updates == 0:
        biases[0, CLASSES, 0] = np.log((tally.positives + 1) / (tally.written + 20))
    values, examples = model.values, model.examples
    weights, example = network[LEARNING], np.zeros((2, network.shape[2]), np.float32)
    while tally.owed >= _BATCH:
        tally.owed, tally.updates = tally.owed - _BATCH, tally.updates + 1
        for draw in range(_BATCH):
            back = span * random_unit(tally.updates + (model.seed << 31), draw) ** knob(
                96, 1.5
            )  # newer ones more often
            place = (end - 1 - int(back)) % RING
            shown = examples[place]
            if shown.state < PASSED:
                continue
            drift = np.float32(1 / min(tally.updates * _BATCH, 20_000))
            for start in range(0, weights.shape[1], 16):
                centred = load(values, (place, start), 16) * (1 / _UNIT) - load(weights, (CENTRE, start), 16)
                store(weights, (CENTRE, start), load(weights, (CENTRE, start), 16) + drift * centred)
                store(example, (0, start), centred)
            example[0, width] = 1
            logit = (
                forward(network, example)
                + biases[0, CLASSES, 0]
                + biases[0, shown.slot, 0]
                + biases[1, shown.length, 0]
            )
            error = np.float32(1 / (1 + np.exp(-logit)) - (shown.state == CLICKED))
            backward(network, example, error)
            for kind, its_class in ((0, int(shown.slot)), (1, int(shown.length))):
                biases[kind, its_class, 1] = 0.9999 * biases[kind, its_class, 1] + error * error
                biases[kind, its_class, 0] -= 0.05 * error / np.sqrt(biases[kind, its_class, 1] + 1)
        pace = max(1 / knob(97, _AVERAGED_UPDATES), 6 / (tally.updates + 5))
        descend(network, knob(98, _RATE), _SQUARES_KEPT, pace)


@inline
def _slot(user_row: int, item_row: int) -> int:
    return scramble(user_row, item_row) % INDEX
