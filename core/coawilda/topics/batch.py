"""Batch training by collapsed variational Bayes (CVB0; Asuncion, Welling, Smyth and Teh, 2009).

It estimates the same counts as online LDA. But it leaves each word out of its own evidence, so on a few dozen
documents it does not freeze at its starting point, and a sweep needs no inner iteration.
"""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Floats, Rows
from coawilda.kernels.jit import background, inline, kernel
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


@background
def first_guess(corpus: Corpus, thetas: Floats, beta: Floats) -> Floats:
    """φ, each entry's distribution over topics, from θ by document and positive weights by word."""
    starts, words, _ = corpus
    phi = np.empty((len(words), beta.shape[1]), np.float32)
    odds = np.empty(beta.shape[1], np.float32)
    for d in range(len(thetas)):
        for j in range(starts[d], starts[d + 1]):
            for k in range(len(odds)):
                odds[k] = thetas[d, k] * beta[words[j], k]
            norm = _reciprocal_sum(odds)
            for k in range(len(odds)):
                phi[j, k] = odds[k] * norm
    return phi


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
            norm = _reciprocal_sum(odds)
            for k in range(topics):
                change = count * (odds[k] * norm - phi[j, k])
                phi[j, k] = odds[k] * norm
                by_word[word, k] += change
                by_document[d, k] += change


@inline
def _reciprocal_sum(values: Floats) -> np.float32:
    total = np.float32(0)
    for k in range(len(values)):
        total += values[k]
    return np.float32(1) / total
