"""Batch training by collapsed variational Bayes (CVB0; Asuncion, Welling, Smyth and Teh, 2009).

It estimates the same counts as online LDA. But it leaves each word out of its own evidence, so on a few dozen
documents it does not freeze at its starting point, and a sweep needs no inner iteration.
"""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Floats, Rows
from coawilda.kernels.jit import background, kernel
from coawilda.text.vocabulary import Bag
from coawilda.topics.inference import ALPHA


class Corpus(NamedTuple):
    """Document d holds `counts[j]` of `words[j]`, for j from `starts[d]` up to `starts[d + 1]`."""

    starts: Rows
    words: Rows
    counts: Floats


def corpus_of(bags: list[Bag]) -> Corpus:
    return Corpus(
        np.cumsum([0, *(len(bag.rows) for bag in bags)], dtype=np.int32),
        np.concatenate([np.zeros(0, np.int32), *(bag.rows for bag in bags)]),
        np.concatenate([np.zeros(0, np.float32), *(bag.counts for bag in bags)]),
    )


@kernel
def add_counts(into: Floats, rows: Rows, counts: Floats, phi: Floats) -> None:
    """Add each entry's expected counts to the row of `into` that `rows` names."""
    for j in range(len(rows)):
        row, count = rows[j], counts[j]
        for k in range(phi.shape[1]):
            into[row, k] += count * phi[j, k]


@background
def sweep(corpus: Corpus, phi: Floats, by_document: Floats, by_word: Floats, by_topic: Floats, eta: float) -> None:
    """Update every φ once, and the expected counts with it. `by_topic` includes the prior and stays as it is."""
    starts, words, counts = corpus
    topics = len(by_topic)
    odds, inverse = np.empty(topics, np.float32), np.empty(topics, np.float32)
    alpha, prior, zero = np.float32(ALPHA), np.float32(eta), np.float32(0)
    for k in range(topics):
        inverse[k] = 1 / by_topic[k]
    for d in range(len(by_document)):
        for j in range(starts[d], starts[d + 1]):
            word, count = words[j], counts[j]
            for k in range(topics):
                own = count * phi[j, k]
                in_word, in_document = max(by_word[word, k] - own, zero), max(by_document[d, k] - own, zero)
                odds[k] = (in_word + prior) * (in_document + alpha) * inverse[k]
            total = zero
            for k in range(topics):
                total += odds[k]
            norm = np.float32(1) / total
            for k in range(topics):
                change = count * (odds[k] * norm - phi[j, k])
                phi[j, k] = odds[k] * norm
                by_word[word, k] += change
                by_document[d, k] += change
