import numpy as np
import pytest
from scipy import special

from coawilda.kernels.numeric import softmax
from coawilda.models.blend.network import new_features, new_network, scores_of, shares_of, train
from coawilda.models.blend.repeats import describe_repeats


def random_features(chance, width, count):
    features = new_features(width, count)
    features[:, :count] = chance.normal(size=(width, count))
    return features


@pytest.mark.parametrize("count", [1, 31, 32, 33, 200])
def test_a_trained_networks_scores_are_split_exactly_among_the_features(count):
    chance, network = np.random.default_rng(count), new_network([0.3] * 22, seed=0)
    for lesson in range(1, 60):
        features = random_features(chance, 22, 40)
        train(network, features, 40, int(np.abs(features[0]).argmax()), lesson, 0.12)
    features = random_features(chance, 22, count)
    scores, shares = scores_of(network, features)[:count], shares_of(network, features[:, :count], features[:, 0])
    assert shares.sum(axis=0) == pytest.approx(scores - scores[0], abs=1e-4)


def test_softmax_agrees_with_scipy():
    logits = np.random.default_rng(0).normal(0, 4, 300).astype(np.float32)
    expected = special.softmax(logits)
    softmax(logits)
    assert logits == pytest.approx(expected, rel=1e-3, abs=1e-12)


def test_repeats_are_counted_and_dated():
    repeats, out = np.random.default_rng(0).integers(0, 40, 100).astype(np.int32), new_features(4, 50)
    describe_repeats(repeats, np.arange(50, dtype=np.int32), out)
    for row in range(50):
        places = np.flatnonzero(repeats == row)
        ago = 100 - places.max(initial=0)
        expected = [1, np.log(len(places)), np.log(1 + 100 / ago) / 2, ago == 1] if len(places) else [0] * 4
        assert out[:, row] == pytest.approx(np.array(expected, float))
