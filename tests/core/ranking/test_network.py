import numpy as np
import pytest

from coawilda.kernels.jit import kernel
from coawilda.ranking.network import (
    _GRADIENT,
    BLOCK,
    CENTRE,
    HIDDEN,
    LEARNING,
    SERVING,
    add_scores,
    backward,
    descend,
    forward,
    new_network,
    shares_of,
)

WIDTH = 7
scored = kernel(lambda weights, features, active, scores: add_scores(weights, features, active, 1.0, scores))


@kernel
def differentiate(network, example):
    score = forward(network, example)
    backward(network, example, np.float32(1))
    return score


@pytest.fixture
def network():
    network = new_network([0.0] * WIDTH, 0)
    weights = np.random.default_rng(0).normal(0, 0.5, (CENTRE + 1, network.shape[2]))
    weights[np.arange(CENTRE + 1) != HIDDEN + 1, WIDTH + 1 :] = weights[CENTRE, WIDTH] = 0
    network[[LEARNING, SERVING]] = weights
    return network


def by_numpy(weights, features):
    sums = (
        weights[: HIDDEN + 1, :WIDTH] @ (features - weights[CENTRE, :WIDTH, None]) + weights[: HIDDEN + 1, WIDTH, None]
    )
    return sums[HIDDEN] + weights[HIDDEN + 1, :HIDDEN] @ np.maximum(sums[:HIDDEN], 0)


def test_scores_follow_the_formula_with_idle_features_as_zeros(network):
    features, scores = np.random.default_rng(1).normal(size=(WIDTH, BLOCK)).astype(np.float32), np.zeros(BLOCK, "f4")
    scored(network[SERVING], features, np.array([0, 1, 2, 5], np.int32), scores)
    features[[3, 4, 6]] = 0
    np.testing.assert_allclose(scores, by_numpy(network[SERVING], features), atol=1e-4)


def test_the_gradient_agrees_with_finite_differences(network):
    weights, features = network[LEARNING].astype(np.float64), np.random.default_rng(2).normal(size=(WIDTH, 1))
    example = np.zeros((2, network.shape[2]), np.float32)
    example[0, : WIDTH + 1] = *(features[:, 0] - weights[CENTRE, :WIDTH]), 1
    assert differentiate(network, example) == pytest.approx(by_numpy(weights, features)[0], abs=1e-4)
    for place in np.ndindex(CENTRE, HIDDEN):
        moved = weights.copy()
        moved[place] += 1e-6
        slope = (by_numpy(moved, features) - by_numpy(weights, features))[0] / 1e-6
        assert network[_GRADIENT][place] == pytest.approx(slope, abs=1e-3)


def test_shares_add_up_to_the_lead_over_the_baseline(network):
    features = np.random.default_rng(3).normal(size=(WIDTH, 9)).astype(np.float32)
    scores = by_numpy(network[SERVING], features)
    np.testing.assert_allclose(shares_of(network, features, features[:, 0]).sum(axis=0), scores - scores[0], atol=1e-4)


def test_a_monotone_feature_keeps_its_direction_whatever_the_examples_say():
    network, chance = new_network([1.0, -1.0, 1.0, *[0.0] * 4], 0, [1, -1, 0, 0, 0, 0, 0]), np.random.default_rng(0)
    example = np.zeros((2, network.shape[2]), np.float32)
    for _ in range(500):  # each step lowers the score of an example that the prior likes
        example[0, : WIDTH + 1] = *(chance.random(WIDTH) * [1, -1, 1, 1, 1, 1, 1]), 0
        differentiate(network, example)
        descend(network, 0.1, 1.0, 0.1)
    points = chance.normal(size=(WIDTH, 200))
    rises = [
        by_numpy(network[SERVING], points + step[:, None]) - by_numpy(network[SERVING], points) for step in np.eye(7)
    ]
    assert rises[0].min() >= 0 >= rises[1].max()
    assert rises[2].max() < 0
