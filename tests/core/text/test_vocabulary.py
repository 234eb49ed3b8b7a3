from collections import Counter

import numpy as np
import pytest

from coawilda.text.vocabulary import UNKNOWN, Vocabulary


def test_a_bag_counts_each_word():
    vocabulary, rng = Vocabulary(5_000), np.random.default_rng(0)
    for length in (1, 7, 100, 1_000):
        terms = [f"w{number}" for number in rng.zipf(1.3, length)]
        bag, _ = vocabulary.add(terms)
        assert {vocabulary.spellings[row]: count for row, count in zip(*bag, strict=True)} == Counter(terms)


def test_looking_up_adds_nothing():
    vocabulary = Vocabulary(10)
    vocabulary.add(["tea"])
    rows, counts = vocabulary.look_up(["milk", "tea", "sugar"])
    assert (rows.tolist(), counts.tolist(), len(vocabulary)) == ([UNKNOWN, 0], [2, 1], 1)


def test_a_word_that_is_everywhere_counts_for_little():
    vocabulary = Vocabulary(1_000)
    for number in range(200):
        bag, weighted = vocabulary.add(["everywhere", f"subject{number % 10}"])
    assert 0 < weighted[0] < 0.1
    assert weighted[1] == 1
    assert vocabulary.weights(bag.rows) == pytest.approx(weighted)


def test_pruning_keeps_protected_then_common_then_new_words():
    vocabulary = Vocabulary(6)
    vocabulary.add(["protected", "common"])
    vocabulary.add(["common", "old", "newer", "newest"])
    with pytest.raises(OverflowError):
        vocabulary.add(["too", "many"])
    renumbered = vocabulary.prune(protected=np.array([0], np.int32))
    assert vocabulary.spellings == ["protected", "common", "newest"]
    assert renumbered.tolist() == [0, 1, UNKNOWN, UNKNOWN, 2, UNKNOWN]
    assert vocabulary.add(["newest", "old"])[0].rows.tolist() == [2, 3]
