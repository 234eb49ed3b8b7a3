"""The online combination: a linear model with one small hidden layer beside it, trained by softmax over a list.

score(x) = w·(x − μ) + Σ v_j relu(W_j·(x − μ) + b_j), where μ is the typical item that gets chosen.
"""

from collections.abc import Sequence

import numpy as np

from coawilda.kernels.arrays import Floats, Table
from coawilda.kernels.jit import kernel, view
from coawilda.kernels.numeric import ONE, ZERO, random_unit, softmax
from coawilda.kernels.simd import load, maximum, spread, store
from coawilda.models.parts.tables import row_dot, row_mix, table

# The rows of a table of weights. A hidden unit's bias follows its last feature.
_HIDDEN = 16
_LINEAR, _OUTPUT, _CENTRE = range(_HIDDEN, _HIDDEN + 3)
# A network's tables: the weights being learned, their running average, which serves, and AdaGrad's sums.
_LEARNING, _SERVING, _SQUARES = range(3)

_SQUARES_KEPT = 0.9998  # so that learning never stops
_START = 0.3
_AVERAGED_LESSONS = 200
_CENTRED_LESSONS = 5000
_RIVALS = 32
_BLOCK = 32  # candidates that are scored together


def new_network(prior: Sequence[float], seed: int) -> Floats:
    """It begins as the linear model `prior`: the hidden units are random, but nothing listens to them yet."""
    weights = table(max(len(prior) + 1, _HIDDEN), _CENTRE + 1)
    weights[:_HIDDEN, : len(prior)] = np.random.default_rng(seed).normal(0, _START, (_HIDDEN, len(prior)))
    weights[_LINEAR, : len(prior)] = prior
    return np.stack([weights, weights, np.zeros_like(weights)])


@kernel
def new_features(width: int, count: int) -> Table:
    """A row per feature, with a column per candidate and then zeros, up to a whole number of blocks."""
    features = np.empty((width, max(1, -(-count // _BLOCK)) * _BLOCK), np.float32)
    for feature in range(width):
        store(features, (feature, features.shape[1] - _BLOCK), spread(0, _BLOCK))
    return features


@view
def scores_of(network: Floats, features: Table) -> Floats:
    """One for each column of a table from `new_features`."""
    return _forward(network[_SERVING], features)


def shares_of(network: Floats, features: Floats, baseline: Floats) -> Floats:
    """Splits each score, less the baseline's, exactly among the features, by integrated gradients."""
    weights, width = network[_SERVING], len(features)
    inputs, change = weights[:_HIDDEN, :width], features - baseline[:, None]
    start = (inputs @ (baseline - weights[_CENTRE, :width]) + weights[:_HIDDEN, width])[:, None]
    rise = inputs @ change
    passed = np.maximum(start + rise, 0) - np.maximum(start, 0)
    active = np.divide(passed, rise, out=np.zeros_like(rise), where=rise != 0)
    shares: Floats = change * (weights[_LINEAR, :width, None] + inputs.T @ (weights[_OUTPUT, :_HIDDEN, None] * active))
    return shares


@kernel
def _forward(weights: Table, features: Table) -> Floats:
    width, biases = len(features), np.empty(_LINEAR + 1, np.float32)
    for unit in range(_LINEAR + 1):
        biases[unit] = weights[unit, width] - row_dot(weights, unit, weights, _CENTRE)
    scores = np.empty(features.shape[1], np.float32)
    for start in range(0, len(scores), _BLOCK):
        score = spread(biases[_LINEAR], _BLOCK)
        for feature in range(width):
            score += weights[_LINEAR, feature] * load(features, (feature, start), _BLOCK)
        for unit in range(0, _HIDDEN, 2):  # a pair shares each load, and keeps the processor's multipliers busy
            first, second = spread(biases[unit], _BLOCK), spread(biases[unit + 1], _BLOCK)
            for feature in range(width):
                values = load(features, (feature, start), _BLOCK)
                first += weights[unit, feature] * values
                second += weights[unit + 1, feature] * values
            score += weights[_OUTPUT, unit] * maximum(first, 0) + weights[_OUTPUT, unit + 1] * maximum(second, 0)
        store(scores, start, score)
    return scores


@kernel
def train(network: Floats, features: Table, count: int, chosen: int, lessons: int, rate: float) -> None:
    """One AdaGrad step on the cross-entropy of the `chosen` column among `count`. `lessons` counts this one."""
    weights, serving, squares = network[_LEARNING], network[_SERVING], network[_SQUARES]
    for feature in range(len(features)):
        shift = features[feature, chosen] - weights[_CENTRE, feature]
        weights[_CENTRE, feature] += shift / min(lessons, _CENTRED_LESSONS)

    gradient = _gradient(weights, features, count, chosen, lessons)
    for row in range(_CENTRE):
        for column in range(weights.shape[1]):
            slope = gradient[row, column]
            squares[row, column] = np.float32(_SQUARES_KEPT) * squares[row, column] + slope * slope + np.float32(2e-6)
            weights[row, column] -= np.float32(rate) * slope / np.sqrt(squares[row, column] + np.float32(0.01))

    pace = np.float32(max(1 / _AVERAGED_LESSONS, 10 / (lessons + 9)))
    for row in range(len(weights)):
        row_mix(serving, row, ONE - pace, weights, row, pace)


@kernel
def _gradient(weights: Table, features: Table, count: int, chosen: int, key: int) -> Floats:
    """Rivals are drawn at even steps through the softmax, which is unbiased and spares most of them a backward pass."""
    width, shares = len(features), _forward(weights, features)[:count]
    softmax(shares)

    gradient, centred = np.zeros(weights.shape, np.float32), np.zeros((1, weights.shape[1]), np.float32)
    centred[0, width] = 1
    reach, drawn = random_unit(key, 0), 0
    for place in range(count):
        reach += shares[place] * _RIVALS
        error = np.float32((int(reach) - drawn) / _RIVALS - (place == chosen))
        drawn = int(reach)
        if error == 0:
            continue
        for feature in range(width):
            centred[0, feature] = features[feature, place] - weights[_CENTRE, feature]
        row_mix(gradient, _LINEAR, ONE, centred, 0, error)
        for unit in range(_HIDDEN):
            activity = max(row_dot(weights, unit, centred, 0), ZERO)
            row_mix(gradient, unit, ONE, centred, 0, error * weights[_OUTPUT, unit] * np.float32(activity > 0))
            gradient[_OUTPUT, unit] += error * activity
    gradient[_LINEAR, width] = 0  # a softmax cannot see a constant
    return gradient
