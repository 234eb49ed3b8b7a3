"""The online combination: a linear model with one small hidden layer beside it, trained by softmax over a list."""

from collections.abc import Sequence

import numpy as np

from coawilda.arrays import Floats
from coawilda.jit import inline, kernel
from coawilda.numeric import ZERO, random_unit, softmax

HIDDEN = 16
_RATE = 0.05
_FORGET = 0.9998
_START = 0.3
_AVERAGE = 0.01
_RIVALS = 32
_LEARNING, _SERVING, _SQUARES = range(3)


def padded(features: int) -> int:
    """Features are read four at a time."""
    return -(-features // 4) * 4


def new_network(prior: Sequence[float], seed: int) -> Floats:
    """Three tables: the weights being learned, their running average, which serves, and AdaGrad's squares.

    A table has a row per hidden unit, then the linear weights, then the typical chosen item, on which the inputs are
    centred. Its last two columns are each unit's bias and output weight.
    """
    network = np.zeros((3, HIDDEN + 2, padded(len(prior)) + 2), np.float32)
    weights = network[_LEARNING]
    weights[:HIDDEN, : len(prior)] = np.random.default_rng(seed).normal(0, _START, (HIDDEN, len(prior)))
    weights[HIDDEN, : len(prior)] = prior
    network[_SERVING] = weights
    return network


def scores_of(network: Floats, features: Floats) -> Floats:
    scores = np.empty(features.shape[1], np.float32)
    _forward(network[_SERVING], features, scores)
    return scores


def shares_of(network: Floats, features: Floats, baseline: Floats) -> Floats:
    """Splits each score, less the baseline's, exactly among the features, by integrated gradients."""
    weights = network[_SERVING]
    inputs, biases, outputs = weights[:HIDDEN, :-2], weights[:HIDDEN, -2:-1], weights[:HIDDEN, -1:]
    centre, change = weights[HIDDEN + 1, :-2, None], features - baseline[:, None]
    start = inputs @ (baseline[:, None] - centre) + biases
    rise = inputs @ change
    active = np.divide(
        np.maximum(start + rise, 0) - np.maximum(start, 0), rise, out=np.zeros_like(rise), where=rise != 0
    )
    shares: Floats = change * (weights[HIDDEN, :-2, None] + inputs.T @ (outputs * active))
    return shares


@inline
def _accumulate(weights: Floats, unit: int, features: Floats, totals: Floats) -> None:
    """One unit's input, for every candidate."""
    width = len(features)
    bias = weights[unit, width]
    for feature in range(width):
        bias -= weights[unit, feature] * weights[HIDDEN + 1, feature]
    for place in range(len(totals)):
        totals[place] = bias
    for first in range(0, width, 4):
        a, b, c, d = weights[unit, first], weights[unit, first + 1], weights[unit, first + 2], weights[unit, first + 3]
        for place in range(len(totals)):
            totals[place] += (
                a * features[first, place]
                + b * features[first + 1, place]
                + c * features[first + 2, place]
                + d * features[first + 3, place]
            )


@kernel
def _forward(weights: Floats, features: Floats, scores: Floats) -> None:
    inputs = np.empty(len(scores), np.float32)
    _accumulate(weights, HIDDEN, features, scores)
    for unit in range(HIDDEN):
        _accumulate(weights, unit, features, inputs)
        output = weights[unit, -1]
        for place in range(len(scores)):
            scores[place] += output * max(inputs[place], ZERO)


@kernel
def train(network: Floats, features: Floats, chosen: int, lessons: int) -> None:
    """One step on the cross-entropy of the `chosen` column. `lessons` counts this one."""
    weights, serving, squares = network[_LEARNING], network[_SERVING], network[_SQUARES]
    width, count = features.shape
    centre = weights[HIDDEN + 1]
    for feature in range(width):
        centre[feature] += (features[feature, chosen] - centre[feature]) / min(lessons, 5000)
    shares = np.empty(count, np.float32)
    _forward(weights, features, shares)
    softmax(shares)

    # Rivals are drawn at even steps through the softmax: unbiased, and most candidates need no backward pass.
    gradient = np.zeros((HIDDEN + 1, width + 2), np.float32)
    centred = np.empty(width, np.float32)
    reach = random_unit(lessons, 0)
    for place in range(count):
        reach += shares[place] * _RIVALS
        draws = int(reach)
        reach -= draws
        error = draws / _RIVALS - (place == chosen)
        if error != 0:
            for feature in range(width):
                centred[feature] = features[feature, place] - centre[feature]
            _backward(weights, centred, np.float32(error), gradient)

    pace = np.float32(max(_AVERAGE, 10 / (lessons + 9)))
    for unit in range(HIDDEN + 1):
        for column in range(width + 2):
            slope = gradient[unit, column]
            squares[unit, column] = np.float32(_FORGET) * squares[unit, column] + slope * slope + np.float32(1e-6)
            weights[unit, column] -= np.float32(_RATE) * slope / np.sqrt(squares[unit, column] + np.float32(0.01))
    for unit in range(HIDDEN + 2):
        for column in range(width + 2):
            serving[unit, column] += pace * (weights[unit, column] - serving[unit, column])


@inline
def _backward(weights: Floats, centred: Floats, error: np.float32, gradient: Floats) -> None:
    width = len(centred)
    for feature in range(width):
        gradient[HIDDEN, feature] += error * centred[feature]
    for unit in range(HIDDEN):
        total = weights[unit, width]
        for feature in range(width):
            total += weights[unit, feature] * centred[feature]
        if total > 0:
            slope = error * weights[unit, width + 1]
            for feature in range(width):
                gradient[unit, feature] += slope * centred[feature]
            gradient[unit, width] += slope
            gradient[unit, width + 1] += error * total
