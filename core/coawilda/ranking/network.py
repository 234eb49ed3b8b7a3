"""The ranker: a linear model with one small hidden layer beside it, trained by AdaGrad.

score(x) = w·(x − μ) + Σ v_j relu(W_j·(x − μ) + b_j), where μ is the mean of the examples.
"""

from collections.abc import Sequence

import numpy as np

from coawilda.kernels.arrays import Floats, Rows, Table
from coawilda.kernels.jit import inline, jitable
from coawilda.kernels.numeric import ONE, ZERO
from coawilda.kernels.simd import load, maximum, spread, store, total

# The rows of a table of weights. A hidden unit's bias follows its last feature.
HIDDEN = 24
_LINEAR, _OUTPUT, CENTRE = range(HIDDEN, HIDDEN + 3)
# A network's tables: the weights being learned, their running average, which serves, AdaGrad's sums, scratch, and
# each weight's bounds.
LEARNING, SERVING, _SQUARES, _GRADIENT, _LOWEST, _HIGHEST = range(6)

BLOCK = 32  # candidates that are scored together
_LANES = 16
_START = 0.2
_FIRST_SQUARES = 0.01
_LIMIT = 100


def new_network(prior: Sequence[float], seed: int, directions: Sequence[int] = ()) -> Floats:
    """It begins as the linear model `prior`: the hidden units are random, but nothing listens to them yet.

    A score never falls with a feature whose direction is 1, and never rises with one whose direction is -1.
    """
    width = -(-max(len(prior) + 1, HIDDEN) // _LANES) * _LANES
    network = np.zeros((_HIGHEST + 1, CENTRE + 1, width), np.float32)
    network[:_SQUARES, :HIDDEN, : len(prior)] = np.random.default_rng(seed).normal(0, _START, (HIDDEN, len(prior)))
    network[:_SQUARES, _LINEAR, : len(prior)] = prior
    signs, outputs = np.zeros(network.shape[1:]), np.resize([1, -1], HIDDEN)  # half of the units add, and half subtract
    signs[:_OUTPUT, : len(directions)] = np.outer([*outputs, 1], directions)
    signs[_OUTPUT, :HIDDEN] = outputs * any(directions)
    network[_LOWEST], network[_HIGHEST] = -_LIMIT * (signs <= 0), _LIMIT * (signs >= 0)
    network[:_SQUARES] = np.where(signs, signs * np.abs(network[:_SQUARES]), network[:_SQUARES])
    network[:_SQUARES, :HIDDEN, np.flatnonzero(directions)] *= 0.4  # of one sign, they add up rather than cancel
    return network


@jitable
def add_scores(weights: Table, features: Table, active: Rows, share: float, scores: Floats) -> None:
    """Add `share` of each column's score to `scores`, whose length is a whole number of blocks.

    Only the lines of `features` that are named in `active` are read. The others count as zeros.
    """
    biases = np.empty(_LINEAR + 1, np.float32)
    for unit in range(_LINEAR + 1):
        biases[unit] = weights[unit, len(features)] - _dot(weights, unit, weights, CENTRE)
    for start in range(0, len(scores), BLOCK):
        score = spread(biases[_LINEAR], BLOCK)
        for index in range(len(active)):
            feature = np.uint32(active[index])
            score += weights[_LINEAR, feature] * load(features, (feature, start), BLOCK)
        for unit in range(0, HIDDEN, 3):  # three share each load, and keep the processor's multipliers busy
            first, second = spread(biases[unit], BLOCK), spread(biases[unit + 1], BLOCK)
            third = spread(biases[unit + 2], BLOCK)
            for index in range(len(active)):
                feature = np.uint32(active[index])
                values = load(features, (feature, start), BLOCK)
                first += weights[unit, feature] * values
                second += weights[unit + 1, feature] * values
                third += weights[unit + 2, feature] * values
            score += weights[_OUTPUT, unit] * maximum(first, 0) + weights[_OUTPUT, unit + 1] * maximum(second, 0)
            score += weights[_OUTPUT, unit + 2] * maximum(third, 0)
        store(scores, start, load(scores, start, BLOCK) + share * score)


@inline
def forward(network: Floats, example: Table) -> np.float32:
    """The score, by the weights being learned, of one centred example that ends in a 1.

    `example` has it in its first line. The hidden units' activities go in its second.
    """
    weights = network[LEARNING]
    score = _dot(weights, _LINEAR, example, 0)
    for unit in range(HIDDEN):
        example[1, unit] = max(_dot(weights, unit, example, 0), ZERO)
        score += weights[_OUTPUT, unit] * example[1, unit]
    return score


@inline
def backward(network: Floats, example: Table, error: np.float32) -> None:
    """After `forward`, add the example's part to the gradient. `error` is the slope of the loss at its score."""
    weights, gradient = network[LEARNING], network[_GRADIENT]
    _add(gradient, _LINEAR, example, error)
    for unit in range(HIDDEN):
        _add(gradient, unit, example, error * weights[_OUTPUT, unit] * np.float32(example[1, unit] > 0))
        gradient[_OUTPUT, unit] += error * example[1, unit]


@jitable
def descend(network: Floats, rate: float, keep: float, pace: float) -> None:
    """One AdaGrad step, whose sums `keep` this share so that learning never stops. Serving follows at this `pace`."""
    weights, serving, squares, gradient = network[LEARNING], network[SERVING], network[_SQUARES], network[_GRADIENT]
    step, kept, follow = np.float32(rate), np.float32(keep), np.float32(pace)
    lowest, highest, floor = network[_LOWEST], network[_HIGHEST], np.float32(_FIRST_SQUARES)
    for row in range(CENTRE + 1):
        for column in range(weights.shape[1]):
            slope, gradient[row, column] = gradient[row, column], ZERO
            squares[row, column] = kept * squares[row, column] + slope * slope + np.float32(1e-6)
            moved = weights[row, column] - step * slope / np.sqrt(squares[row, column] + floor)
            weights[row, column] = min(max(moved, lowest[row, column]), highest[row, column])
            serving[row, column] = (ONE - follow) * serving[row, column] + follow * weights[row, column]


def score_of(network: Floats, features: Floats) -> float:
    """The served score of one vector of features."""
    weights, width = network[SERVING], len(features)
    sums = weights[:_OUTPUT, :width] @ (features - weights[CENTRE, :width]) + weights[:_OUTPUT, width]
    return float(sums[_LINEAR] + weights[_OUTPUT, :HIDDEN] @ np.maximum(sums[:HIDDEN], 0))


def shares_of(network: Floats, features: Table, baseline: Floats) -> Table:
    """Splits each column's score, less the baseline's, exactly among the features, by integrated gradients."""
    weights, width = network[SERVING], len(features)
    inputs, change = weights[:HIDDEN, :width], features - baseline[:, None]
    start = (inputs @ (baseline - weights[CENTRE, :width]) + weights[:HIDDEN, width])[:, None]
    rise = inputs @ change
    passed = np.maximum(start + rise, 0) - np.maximum(start, 0)
    active = np.divide(passed, rise, out=np.zeros_like(rise), where=rise != 0)
    shares: Table = change * (weights[_LINEAR, :width, None] + inputs.T @ (weights[_OUTPUT, :HIDDEN, None] * active))
    return shares


@inline
def slope_at(network: Floats, example: Table, feature: int) -> np.float32:
    """After `forward`, how fast the example's score rises with one feature."""
    weights = network[LEARNING]
    slope = weights[_LINEAR, feature]
    for unit in range(HIDDEN):
        slope += weights[_OUTPUT, unit] * weights[unit, feature] * np.float32(example[1, unit] > 0)
    return np.float32(slope)


@inline
def _dot(left: Table, left_row: int, right: Table, right_row: int) -> np.float32:
    sums = spread(0, _LANES)
    for start in range(0, left.shape[1], _LANES):
        sums += load(left, (left_row, start), _LANES) * load(right, (right_row, start), _LANES)
    return np.float32(total(sums))


@inline
def _add(gradient: Table, row: int, example: Table, scale: np.float32) -> None:
    for start in range(0, gradient.shape[1], _LANES):
        store(gradient, (row, start), load(gradient, (row, start), _LANES) + scale * load(example, (0, start), _LANES))
