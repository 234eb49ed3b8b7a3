"""Trains a ranker on what was shown: logistic regression on whether each impression was clicked.

An impression's features wait in a ring, and a click that comes later changes its label there. Training draws on all
examples that are old enough for most clicks to have come. The slot and the length of the list get terms of their own,
which are left out when ranking. So does each list, which stands for the visitor's mood and the rival items.
"""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.numeric import random_unit, scramble, wide
from coawilda.kernels.structs import struct
from coawilda.ranking.baseline import CLASSES, length_class
from coawilda.ranking.network import LEARNING, TOGETHER, activities_of, add_gradient, add_scores, descend, move_means

RING = 1 << 16
INDEX = 4 * RING
# A click that comes before its impression is kept as EARLY, and trains nothing unless the impression follows.
VOID, EARLY, PASSED, CLICKED = range(4)
EXAMPLE = record_type(
    [
        ("user_row", "i4"),
        ("item_row", "i4"),
        ("state", "u1"),
        ("slot", "u1"),
        ("length", "u1"),  # the class of its list's length
        ("size", "u1"),  # for the first of a list, how many examples the list has; they follow it in the ring
    ]
)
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
FEATURE_UNIT = 1000  # features are kept in 16 bits, as multiples of its inverse
_EARLY_DEPTH = 4096  # examples among which one that came early is looked for
_CENTRED_EXAMPLES = 20_000
_BATCH = 32
_RATE = 0.055
_SQUARES_KEPT = 0.9998
_AVERAGED_UPDATES = 250
_REPLAYS = 15.0  # times that an example is trained on at first
_CLICKS_PER_SLOWDOWN = 30_000
_EVIDENCE = 100  # clicks on lists with which this model has half the say
_UNPROMPTED_SAY = 0.05  # of a liking that followed from no impression, against one that did
_LIST_PRECISION = 0.15  # the prior of a list's own term: the higher, the less lists are thought to differ
_NEWNESS = 1.6  # above 1, newer examples are drawn more often
_BUSY_GAP = 0.5  # seconds between lists; a site that shows them faster has more than enough examples
_MEMORY = 5000.0  # in likings


@struct
class ClickModel(NamedTuple):
    network: Floats
    biases: Floats  # for slots and for lengths: each one's weight, and its squared gradients
    examples: Array
    values: Array  # their features
    places: Rows  # by a hash of the user and the item: where their latest example is in the ring
    tally: Array
    seed: int


@inline
def share_of_clicks(tallies: Array) -> float:
    """How much of a list's score this model gives. It grows with the evidence, and falls if few pages report."""
    tally = tallies[0]
    return float(tally.prompted / (tally.prompted + _UNPROMPTED_SAY * tally.unprompted + _EVIDENCE))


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
    gap = min(gap * (1 + int(tally.rush > 0.9) * min(tally.written // 2000, 31)), 64)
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
        model.values[place, feature] = min(max(features[feature, column] * FEATURE_UNIT, -32767.0), 32767.0)
    example = model.examples[place]
    example.user_row, example.item_row, example.state, example.size = user_row, item_row, VOID, 0
    model.places[_slot(user_row, item_row)] = place
    return int(place)


@inline
def show_example(model: ClickModel, place: int, state: int, slot: int, length: int) -> None:
    example, tally = model.examples[place], model.tally[0]
    example.state, example.slot = state, min(slot, CLASSES - 1)
    example.length = length_class(length)
    if state == CLICKED:
        _adopt_early(model, place)
    tally.positives += example.state == CLICKED
    tally.owed += max(_REPLAYS / (1 + tally.positives / _CLICKS_PER_SLOWDOWN), 0.5)


@inline
def click_example(model: ClickModel, user_row: int, item_row: int) -> None:
    place, tally = model.places[_slot(user_row, item_row)], model.tally[0]
    example = model.examples[place]
    if example.user_row == user_row and example.item_row == item_row and example.state == PASSED:
        example.state = CLICKED
        tally.positives += 1
        is_later = (tally.written - 1 - place) % RING > tally.delay
        tally.delay = min((tally.delay + 1) * (1.09 if is_later else 0.99) - 1, RING / 2)


@inline
def _adopt_early(model: ClickModel, place: int) -> None:
    """Give an example the features that were kept when its click came. Without them it teaches nothing."""
    example = model.examples[place]
    for back in range(1, min(model.tally[0].written, _EARLY_DEPTH)):
        early = (place - back) % RING
        kept = model.examples[early]
        if kept.state == EARLY and kept.user_row == example.user_row and kept.item_row == example.item_row:
            for feature in range(model.values.shape[1]):
                model.values[place, feature] = model.values[early, feature]
            kept.state = VOID
            return
    example.state = VOID


@kernel
def train_on_clicks(model: ClickModel, newest: int) -> None:
    """Take the steps that are owed. The `newest` examples have had no time for a click."""
    tally, examples = model.tally[0], model.examples
    end = tally.written - newest - int(max(tally.delay, 0.0))
    span = end - max(tally.written - RING, 0)
    if tally.positives == 0 or span <= 0:
        tally.owed = 0
    if tally.updates == 0:
        model.biases[0, CLASSES, 0] = np.log((tally.positives + 1) / (tally.written + 20))
    while tally.owed >= _BATCH:
        tally.updates += 1
        trained = 0
        for draw in range(_BATCH):
            first = end - 1 - int(span * random_unit(tally.updates + (model.seed << 31), draw) ** _NEWNESS)
            while first < end and examples[first % RING].size == 0:
                first += 1
            if first < end and trained < _BATCH:
                trained += _train_on_list(model, first)
        tally.owed -= max(trained, _BATCH)
        descend(model.network, _RATE, _SQUARES_KEPT, max(1 / _AVERAGED_UPDATES, 6 / (tally.updates + 5)))


@inline
def _train_on_list(model: ClickModel, first: int) -> int:
    """Add a list's part to the gradient, and return its size."""
    network, biases, examples = model.network, model.biases, model.examples
    size = wide(examples[first % RING].size)
    features, active, mean = _features_of(model.values, first, size)
    move_means(network, mean, min(size / min(model.tally[0].updates * _BATCH, _CENTRED_EXAMPLES), 1.0))
    activities, logits = activities_of(network[LEARNING], features, active, size), np.zeros(size, np.float32)
    add_scores(network[LEARNING], activities, 1.0, logits)
    surprise = variance = 0.0
    for index in range(size):
        shown = examples[(first + index) % RING]
        logits[index] += biases[0, CLASSES, 0] + biases[0, shown.slot, 0] + biases[1, shown.length, 0]
        chance = _chance(logits[index]) * (shown.state >= PASSED)
        surprise, variance = surprise + (shown.state == CLICKED) - chance, variance + chance * (1 - chance)

    own_term = min(max(surprise / (variance + _LIST_PRECISION), -2.0), 2.0)  # one step of Newton's method
    errors = np.empty(size, np.float32)
    for index in range(size):
        shown = examples[(first + index) % RING]
        error = errors[index] = (_chance(logits[index] + own_term) - (shown.state == CLICKED)) * (shown.state >= PASSED)
        for kind, its_class in ((0, wide(shown.slot)), (1, wide(shown.length))):
            biases[kind, its_class, 1] = _SQUARES_KEPT * biases[kind, its_class, 1] + error * error
            biases[kind, its_class, 0] -= _RATE * error / np.sqrt(biases[kind, its_class, 1] + 1)
    add_gradient(network, features, active, activities, errors)
    return size


@jitable
def _features_of(values: Array, first: int, size: int) -> tuple[Table, Rows, Floats]:
    """A list's features as a table, the lines of it that are not all zeros, and each line's mean."""
    width = values.shape[1]
    examples, mean = np.zeros((size + TOGETHER, width), np.float32), np.zeros(width, np.float32)
    is_active, share = np.zeros(width, np.bool_), np.float32(1 / size)
    for index in range(size):
        place = (first + index) % RING
        for feature in range(width):
            examples[index, feature] = np.float32(values[place, feature]) * np.float32(1 / FEATURE_UNIT)
            mean[feature] += share * examples[index, feature]
            is_active[feature] |= values[place, feature] != 0
    active, count = np.empty(width + 1, np.int32), 0
    for feature in range(width):
        active[count] = feature
        count += is_active[feature]
    return examples.T, active[:count], mean


@inline
def _chance(logit: float) -> float:
    return float(1 / (1 + np.exp(-logit)))


@inline
def _slot(user_row: int, item_row: int) -> int:
    return scramble(user_row, item_row) % INDEX
