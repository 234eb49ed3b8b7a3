import numpy as np
import pytest

from coawilda.kernels.jit import kernel
from coawilda.ranking.network import (
    _GRADIENT,
    LEARNING,
    SERVING,
    UNITS,
    activities_of,
    add_gradient,
    add_scores,
    descend,
    move_means,
    new_network,
    shares_of,
)

WIDTH = 7
ALL = np.arange(WIDTH, dtype=np.int32)


@kernel
def scored(weights, features, active, count):
    scores = np.zeros(count, np.float32)
    add_scores(weights, activities_of(weights, features, active, count), 1.0, scores)
    return scores


@kernel
def differentiate(network, features, errors):
    add_gradient(network, features, ALL, activities_of(network[LEARNING], features, ALL, len(errors)), errors)


@kernel
def step(network, mean):
    move_means(network, mean, 0.01)
    descend(network, 0.1, 1.0, 0.1)


@pytest.fixture
def network():
    network = new_network([0.0] * WIDTH, 0)
    network[[LEARNING, SERVING]] = np.random.default_rng(0).normal(0, 0.5, (WIDTH + 2, UNITS))
    return network


def by_numpy(weights, features):
    biases, outputs, inputs = weights[0], weights[1], weights[2:]
    sums = features.T @ inputs + biases
    return outputs[0] * sums[:, 0] + np.maximum(sums[:, 1:], 0) @ outputs[1:]


def points(seed, count):
    return np.random.default_rng(seed).normal(size=(WIDTH, count)).astype(np.float32)


@pytest.mark.parametrize("count", [1, 4, 11])
def test_scores_follow_the_formula_with_idle_features_as_zeros(network, count):
    features = points(1, 12)
    scores = scored(network[SERVING], features, np.array([0, 1, 2, 5], np.int32), count)
    features[[3, 4, 6]] = 0
    np.testing.assert_allclose(scores, by_numpy(network[SERVING], features)[:count], atol=1e-4)


def test_the_gradient_agrees_with_finite_differences(network):
    weights, features, errors = network[LEARNING].astype(np.float64), points(2, 4), np.array([1, 0, -0.5, 2], "f4")
    differentiate(network, features, errors)
    for place in np.ndindex(weights.shape):
        moved = weights.copy()
        moved[place] += 1e-6
        slope = errors @ (by_numpy(moved, features) - by_numpy(weights, features)) / 1e-6
        assert network[_GRADIENT][place] == pytest.approx(slope, abs=1e-3)


def test_learning_goes_the_same_way_wherever_the_features_have_their_zero():
    def trained(offset):
        network = new_network([0.0] * WIDTH, 0)
        kernel(lambda network, mean: move_means(network, mean, 1.0))(network, np.full(WIDTH, offset, "f4"))
        for seed in range(30):
            features = points(seed, 4)
            differentiate(network, features + offset, np.sign(features[0] * features[1]))
            step(network, features[:, 0] + offset)
        return by_numpy(network[LEARNING], points(99, 20) + offset)

    assert trained(0).std() > 0.1
    np.testing.assert_allclose(trained(3), trained(0), atol=0.01)


def test_shares_add_up_to_the_lead_over_the_baseline(network):
    features = points(3, 9)
    scores = by_numpy(network[SERVING], features)
    np.testing.assert_allclose(shares_of(network, features, features[:, 0]).sum(axis=0), scores - scores[0], atol=1e-4)


def test_a_monotone_feature_keeps_its_direction_whatever_the_examples_say():
    network = new_network([1.0, -1.0, 1.0, *[0.0] * 4], 0, [1, -1, 0, 0, 0, 0, 0])
    for seed in range(500):  # each step lowers the score of an example that the prior likes, against its opposite
        liked = np.abs(points(seed, 1)) * np.array([[1], [-1], [1], [1], [1], [1], [1]], "f4")
        differentiate(network, np.hstack([liked, -liked] * 2), np.array([1, -1], "f4"))
        step(network, np.zeros(WIDTH, "f4"))
    before = by_numpy(network[SERVING], points(0, 200).astype(np.float64))
    rises = [by_numpy(network[SERVING], points(0, 200) + change[:, None]) - before for change in np.eye(WIDTH)]
    assert rises[0].min() >= 0 >= rises[1].max()
    assert rises[2].max() < 0
