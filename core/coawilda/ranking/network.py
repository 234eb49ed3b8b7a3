"""The ranker: one small layer of units, trained by AdaGrad.

score(x) = Σ v_j a_j, where a_j = max(W_j·x + b_j, 0). The first unit is a linear model: it is never cut off, and its
v is 1. Steps are taken as if each feature had its mean taken away, without which they would all pull the same way.
"""

from collections.abc import Sequence

import numpy as np

from coawilda.kernels.arrays import Floats, Rows, Table
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.simd import Vector, exceeds, load, maximum, minimum, spread, square_root, store, total

UNITS = 16
TOGETHER = 4  # columns that share each load of the weights; a table of features has room for a whole number of these

# A network's tables: the weights being learned, their running average, which serves, AdaGrad's sums, the gradient so
# far, each weight's bounds, and the mean of its feature.
LEARNING, SERVING, _SQUARES, _GRADIENT, _LOWEST, _HIGHEST, _MEANS = range(7)
# A table has a column for each unit. Its lines are b, v, and then W for each feature.
_BIAS, _OUTPUT, _INPUTS = range(3)

_FLOORS = np.array([-np.inf, *[0] * (UNITS - 1)], np.float32)
_START = 0.2
_FIRST_SQUARES = 0.01
_LIMIT = 100


def new_network(prior: Sequence[float], seed: int, directions: Sequence[int] = ()) -> Floats:
    """It begins as the linear model `prior`: the other units are random, but nothing listens to them yet.

    A score never falls with a feature whose direction is 1, and never rises with one whose direction is -1.
    """
    network = np.zeros((_MEANS + 1, _INPUTS + len(prior), UNITS), np.float32)
    weights, signs = network[LEARNING], np.zeros(network.shape[1:])
    weights[_INPUTS:] = np.random.default_rng(seed).normal(0, _START, (len(prior), UNITS))
    weights[_INPUTS + np.flatnonzero(directions)] *= 0.4  # of one sign, they add up rather than cancel
    weights[_INPUTS:, 0], weights[_OUTPUT, 0] = prior, 1
    signs[_OUTPUT] = np.resize([1, -1], UNITS) * any(directions)  # half of the units add, and half subtract
    signs[_INPUTS : _INPUTS + len(directions)] = np.outer(directions, signs[_OUTPUT])
    network[[LEARNING, SERVING]] = np.where(signs, signs * np.abs(weights), weights)
    network[_LOWEST], network[_HIGHEST] = -_LIMIT * (signs <= 0), _LIMIT * (signs >= 0)
    network[[_LOWEST, _HIGHEST], _OUTPUT, 0] = 1
    return network


@jitable
def activities_of(weights: Table, features: Table, active: Rows, count: int) -> Table:
    """The units' activities, a line for each of the first `count` columns of `features`.

    Only the lines of `features` that are named in `active` are read. The others count as zeros.
    """
    activities, floors = np.empty((count + TOGETHER, UNITS), np.float32), load(_FLOORS, 0, UNITS)
    for start in range(0, count, TOGETHER):
        first = second = third = fourth = _line(weights, _BIAS)
        for index in range(len(active)):
            feature, column = np.uint32(active[index]), np.uint64(start)
            inputs = _line(weights, _INPUTS + feature)
            first += features[feature, column] * inputs
            second += features[feature, column + np.uint64(1)] * inputs
            third += features[feature, column + np.uint64(2)] * inputs
            fourth += features[feature, column + np.uint64(3)] * inputs
        store(activities, (start, 0), maximum(first, floors))
        store(activities, (start + 1, 0), maximum(second, floors))
        store(activities, (start + 2, 0), maximum(third, floors))
        store(activities, (start + 3, 0), maximum(fourth, floors))
    return activities


@inline
def add_scores(weights: Table, activities: Table, share: float, scores: Floats) -> None:
    outputs = share * _line(weights, _OUTPUT)
    for column in range(len(scores)):
        scores[column] += total(outputs * _line(activities, column))


@jitable
def add_gradient(network: Floats, features: Table, active: Rows, activities: Table, errors: Floats) -> None:
    """`errors` has, for each column, the slope of the loss at its score by the weights being learned."""
    weights, gradient = network[LEARNING], network[_GRADIENT]
    for column in range(len(errors)):
        if errors[column] == 0:
            continue
        slopes = errors[column] * _passed(weights, activities, column)
        _add(gradient, _BIAS, slopes)
        _add(gradient, _OUTPUT, errors[column] * _line(activities, column))
        for index in range(len(active)):
            feature = np.uint32(active[index])
            _add(gradient, _INPUTS + feature, features[feature, column] * slopes)


@inline
def slope_at(network: Floats, activities: Table, column: int, feature: int) -> np.float32:
    """How fast a column's score, by the weights being learned, rises with one feature."""
    weights = network[LEARNING]
    return np.float32(total(_passed(weights, activities, column) * _line(weights, _INPUTS + feature)))


@jitable
def move_means(network: Floats, point: Floats, pace: float) -> None:
    """Move the features' means towards a point. The biases follow, so that units stay undecided at the mean."""
    weights, means, change = network[LEARNING], network[_MEANS], spread(0, UNITS)
    for feature in range(len(point)):
        shift = pace * (point[feature] - _line(means, _INPUTS + feature))
        _add(means, _INPUTS + feature, shift)
        change -= shift * _line(weights, _INPUTS + feature)
    _add(weights, _BIAS, change)


@jitable
def descend(network: Floats, rate: float, keep: float, pace: float) -> None:
    """One AdaGrad step, whose sums `keep` this share so that learning never stops. Serving follows at this `pace`."""
    weights, serving, squares, gradient = network[LEARNING], network[SERVING], network[_SQUARES], network[_GRADIENT]
    lowest, highest, means = network[_LOWEST], network[_HIGHEST], network[_MEANS]
    bias_slopes, bias_change = _line(gradient, _BIAS), spread(0, UNITS)
    for line in range(len(weights)):
        slopes, before = _line(gradient, line) - _line(means, line) * bias_slopes, _line(weights, line)
        sums = keep * _line(squares, line) + slopes * slopes + 1e-6
        after = before - rate * slopes / square_root(sums + _FIRST_SQUARES)
        after = minimum(maximum(after, _line(lowest, line)), _line(highest, line))
        bias_change -= _line(means, line) * (after - before)
        store(weights, (line, 0), after)
        store(squares, (line, 0), sums)
        store(gradient, (line, 0), spread(0, UNITS))
    _add(weights, _BIAS, bias_change)
    for line in range(len(weights)):
        _add(serving, line, pace * (_line(weights, line) - _line(serving, line)))


def score_of(network: Floats, features: Floats) -> float:
    """The served score of one vector of features."""
    weights = network[SERVING]
    return float(weights[_OUTPUT] @ np.maximum(features @ weights[_INPUTS:] + weights[_BIAS], _FLOORS))


@kernel
def shares_of(network: Floats, features: Table, baseline: Floats) -> Table:
    """Splits each column's score, less the baseline's, exactly among the features, by integrated gradients."""
    weights, floors, shares = network[SERVING], load(_FLOORS, 0, UNITS), np.empty(features.shape, np.float32)
    start = _line(weights, _BIAS)
    for feature in range(len(features)):
        start += baseline[feature] * _line(weights, _INPUTS + feature)
    for column in range(features.shape[1]):
        rise = spread(0, UNITS)
        for feature in range(len(features)):
            rise += (features[feature, column] - baseline[feature]) * _line(weights, _INPUTS + feature)
        passed = maximum(start + rise, floors) - maximum(start, floors)
        slopes = _line(weights, _OUTPUT) * passed * rise / (rise * rise + 1e-20)  # 0 for a unit that has no rise
        for feature in range(len(features)):
            change = features[feature, column] - baseline[feature]
            shares[feature, column] = change * total(slopes * _line(weights, _INPUTS + feature))
    return shares


@inline
def _passed(weights: Table, activities: Table, column: int) -> Vector:
    """How fast a column's score rises with each unit's input."""
    return _line(weights, _OUTPUT) * exceeds(_line(activities, column), load(_FLOORS, 0, UNITS))


@inline
def _line(table: Table, line: int | np.uint32) -> Vector:
    return load(table, (line, 0), UNITS)


@inline
def _add(table: Table, line: int | np.uint32, change: Vector) -> None:
    store(table, (line, 0), _line(table, line) + change)
