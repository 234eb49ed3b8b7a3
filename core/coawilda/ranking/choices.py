"""Trains a ranker on what users chose unprompted: a softmax over their short list, whose answer is the choice."""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows, Table, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import random_unit, scramble, softmax
from coawilda.kernels.structs import struct
from coawilda.ranking.network import LEARNING, activities_of, add_gradient, add_scores, descend, move_means, slope_at
from coawilda.steps import PAUSE

# Examples are drawn apart for visitors who arrive, for those in a session, and for those in one who have had only an
# item or two, as with a guest's cart. Otherwise the most numerous kind would decide the lists of the others.
ARRIVING, IN_SESSION, BARELY_KNOWN = range(3)
PROGRESS = record_type(
    [("examples", "i8"), ("turns", "i8", (3,)), ("hits", "i8", (3,)), ("waits", "i8", (3,)), ("repeats", "f8")]
)

_FIRST_EXAMPLES = 1000  # after these, the gap between examples grows with the square of their number
_CLOSED_LOOP_EFFORT = 4
_CENTRED_EXAMPLES = 1000
_AVERAGED_EXAMPLES = 1000  # that the served weights are a mean over, so that no list hangs on the last few
_PRIOR_EXAMPLES = 600  # with these, the starting weights keep half of their say for the first 70 or so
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
def kind_of(seen: Array, now: float) -> int:
    if len(seen) == 0 or now - seen[-1].time >= PAUSE:
        return ARRIVING
    return IN_SESSION if len(seen) > 2 else BARELY_KNOWN


@inline
def is_due(model: ChoiceModel, kind: int, closure: float) -> bool:
    """Count a choice, and say whether to train on it. At first all are trained on, and then ever fewer.

    The more closed the loop, the later that comes: each change of the ranker then changes what there is to learn.
    """
    progress = model.progress[0]
    progress.waits[kind] -= 1
    if progress.waits[kind] > 0:
        return False
    progress.turns[kind] += 1
    effort = max(progress.hits[kind], progress.turns[kind] // 2)  # a turn costs its short list, even for a miss
    gap = min(1 + int((effort / (_FIRST_EXAMPLES * (1 + _CLOSED_LOOP_EFFORT * closure))) ** 2), model.widest_gap)
    # Uneven, or a stream with a rhythm, such as view then purchase, could show every example the same beat.
    progress.waits[kind] = gap + (scramble(progress.turns[kind], kind) & 1 if gap > 1 else 0)
    return True


@inline
def wants_seen(model: ChoiceModel, is_repeat: bool) -> bool:
    """Whether the next example is on a list that may hold seen items. Where few choices are repeats, few are.

    The answer never depends on the example's own choice, which only counts for later ones.
    """
    progress = model.progress[0]
    turns = progress.turns[ARRIVING] + progress.turns[IN_SESSION] + progress.turns[BARELY_KNOWN]
    is_wanted = random_unit(turns, 1) < max(10 * progress.repeats, _FEWEST_WITH_SEEN)
    progress.repeats += (is_repeat - progress.repeats) / min(turns, 1000)
    return bool(is_wanted)


@kernel
def train_on_choice(model: ChoiceModel, kind: int, features: Table, active: Rows, count: int, chosen: int) -> int:
    """One step on the cross-entropy of the `chosen` column among `count`. Returns how many were ranked above it."""
    progress, network = model.progress[0], model.network
    progress.examples += 1
    progress.hits[kind] += 1
    point = np.zeros(len(features), np.float32)
    for feature in active:
        point[feature] = features[feature, chosen]
    move_means(network, point, 1 / min(progress.examples, _CENTRED_EXAMPLES))

    activities, shares = activities_of(network[LEARNING], features, active, count), np.zeros(count, np.float32)
    add_scores(network[LEARNING], activities, 1.0, shares)
    above = 0
    for place in range(count):
        above += shares[place] > shares[chosen]
    softmax(shares)
    # Rivals are drawn at even steps through the softmax, which is unbiased and spares most of them a backward pass.
    reach, drawn, errors = random_unit(progress.examples, 0), 0, np.empty(count, np.float32)
    for place in range(count):
        reach += shares[place] * _RIVALS
        errors[place], drawn = (int(reach) - drawn) / _RIVALS, int(reach)
    errors[chosen] -= 1
    add_gradient(network, features, active, activities, errors)
    if progress.examples % _EXAMPLES_PER_WEIGHING == 0:
        _weigh(model, features, active, count, chosen, activities)
    pace = max(1 / _AVERAGED_EXAMPLES, 6 / (progress.examples + _PRIOR_EXAMPLES))
    descend(network, model.rate, _SQUARES_KEPT, pace)
    return above


@inline
def _weigh(model: ChoiceModel, features: Table, active: Rows, count: int, chosen: int, activities: Table) -> None:
    for feature in range(len(model.influence)):
        model.influence[feature] *= 0.98
    for feature in active:
        mean = np.float32(0)
        for place in range(count):
            mean += features[feature, place] / count
        lift = (features[feature, chosen] - mean) * slope_at(model.network, activities, chosen, feature)
        model.influence[feature] += 0.02 * lift
