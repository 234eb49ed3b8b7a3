import doctest

import numpy as np
import pytest

from coawilda.evaluation import metrics
from coawilda.evaluation.metrics import difference, measure, share


def test_the_examples_hold():
    assert doctest.testmod(metrics) == (0, 1)


def test_figures_by_hand():
    figures = measure(np.array([1, 3, 15, 0]), np.arange(4), [10, 100])
    assert {name: estimate.value for name, estimate in figures.items()} == pytest.approx(
        {
            "dcg@10": 1.5 / 4,
            "recall@10": 2 / 4,
            "precision@10": 2 / 40,
            "dcg@100": 1.75 / 4,
            "recall@100": 3 / 4,
            "precision@100": 3 / 400,
            "mrr": (1 + 1 / 3 + 1 / 15) / 4,
        }
    )


def test_intervals_hold_the_truth_95_times_in_100_though_a_users_events_are_alike():
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(80), 30)
    held = np.zeros(2)
    for _ in range(1000):
        first, second = (random.random(len(users)) < random.beta(1, 3, (2, 80))[:, users]).astype(float)
        mean, lead = share(first, users), difference(first - second, users)
        held += mean.low < 0.25 < mean.high, lead.low < 0 < lead.high
    assert held / 1000 == pytest.approx([0.95, 0.95], abs=0.02)


def test_little_evidence_gives_a_wide_interval():
    assert share(np.zeros(5), np.arange(5)).high > 0.4
    assert share(np.array([1.0, 0.0]), np.zeros(2, int)) == (0.5, 0, 1)
