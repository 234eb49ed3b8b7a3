"""Trains a ranker on what users chose unprompted: a softmax over their short list, whose answer is the choice."""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import random_unit, scramble, softmax
from coawilda.kernels.structs import struct
from coawilda.ranking.network import BLOCK, CENTRE, LEARNING, add_scores, backward, descend, forward, slope_at

# Examples are drawn apart for visitors who arrive and for those in a session. Otherwise the far more numerous
# second kind would decide the lists of the first.
ARRIVING, IN_SESSION = range(2)
PROGRESS = record_type(
    [("examples", "i8"), ("turns", "i8", (2,)), ("hits", "i8", (2,)), ("waits", "i8", (2,)), ("repeats", "f8")]
)

_EXAMPLES_PER_SLOWDOWN = 700  # the gap between examples grows by one step after this many
_CENTRED_EXAMPLES = 1000
_AVERAGED_EXAMPLES = 1000  # that the served weights are a mean over, so that no list hangs on the last few
_SQUARES_KEPT = 0.998
_FEWEST_WITH_SEEN = 1 / 16
_RIVALS = 32
_EXAMPLES_PER_WEIGHING = 16


@struct
class ChoiceModel(NamedTuple):
    network: Floats
    progress: Array
    influence: Floats  # the running mean of how far each feature lifts the items that get chosen
    rate: float
    widest_gap: int


@inline
def is_due(model: ChoiceModel, kind: int) -> bool:
    """Count a choice, and say whether to train on it. At first all are trained on, and then ever fewer."""
    progress = model.progress[0]
    progress.waits[kind] -= 1
    if progress.waits[kind] > 0:
        return False
    progress.turns[kind] += 1
    effort = max(progress.hits[kind], progress.turns[kind] // 2)  # a turn costs its short list, even for a miss
    gap = min(1 + effort // _EXAMPLES_PER_SLOWDOWN, model.widest_gap)
    # Uneven, or a stream with a rhythm, such as view then purchase, could show every example the same beat.
    progress.waits[kind] = gap + (scramble(progress.turns[kind], kind) & 1 if gap > 1 else 0)
    return True


@inline
def wants_seen(model: ChoiceModel, is_repeat: bool) -> bool:
    """Whether the next example is on a list that may hold seen items. Where few choices are repeats, few are.

    The answer never depends on the example's own choice, which only counts for later ones.
    """
    progress = model.progress[0]
    turns = progress.turns[ARRIVING] + progress.turns[IN_SESSION]
    is_wanted = random_unit(turns, 1) < max(10 * progress.repeats, _FEWEST_WITH_SEEN)
    progress.repeats += (is_repeat - progress.repeats) / min(turns, 1000)
    return bool(is_wanted)


@kernel
def train_on_choice(model: ChoiceModel, kind: int, features: Table, active: Rows, count: int, chosen: int) -> int:
    """One step on the cross-entropy of the `chosen` column among `count`. Returns how many were ranked above it."""
    progress, network = model.progress[0], model.network
    progress.examples += 1
    progress.hits[kind] += 1
    weights, example = network[LEARNING], np.zeros((2, network.shape[2]), np.float32)
    for feature in active:
        example[0, feature] = features[feature, chosen]
    for feature in range(len(features)):
        shift = example[0, feature] - weights[CENTRE, feature]
        weights[CENTRE, feature] += shift / min(progress.examples, _CENTRED_EXAMPLES)
        example[0, feature] = -weights[CENTRE, feature]
    example[0, len(features)] = 1

    shares = np.zeros(-(-count // BLOCK) * BLOCK, np.float32)
    add_scores(weights, features, active, 1.0, shares)
    above = 0
    for place in range(count):
        above += shares[place] > shares[chosen]
    softmax(shares[:count])
    # Rivals are drawn at even steps through the softmax, which is unbiased and spares most of them a backward pass.
    reach, drawn, rivals = random_unit(progress.examples, 0), 0, _RIVALS
    for place in range(count):
        reach += shares[place] * rivals
        error = np.float32((int(reach) - drawn) / rivals - (place == chosen))
        drawn = int(reach)
        if error == 0 and place != chosen:
            continue
        for feature in active:
            example[0, feature] = features[feature, place] - weights[CENTRE, feature]
        forward(network, example)
        backward(network, example, error)
        if place == chosen and progress.examples % _EXAMPLES_PER_WEIGHING == 0:
            _weigh(model, features, active, count, chosen, example)
    pace = max(1 / _AVERAGED_EXAMPLES, 6 / (progress.examples + 5))
    descend(network, model.rate, _SQUARES_KEPT, pace)
    return above


@inline
def _weigh(model: ChoiceModel, features: Table, active: Rows, count: int, chosen: int, example: Table) -> None:
    for feature in range(len(model.influence)):
        model.influence[feature] *= 0.98
    for feature in active:
        mean = np.float32(0)
        for place in range(count):
            mean += features[feature, place] / count
        lift = (features[feature, chosen] - mean) * slope_at(model.network, example, feature)
        model.influence[feature] += 0.02 * lift
