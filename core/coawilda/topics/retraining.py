"""Retrains both models on the documents since the last drift."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from coawilda.arrays import Floats, Rows
from coawilda.text.vocabulary import UNKNOWN, Vocabulary, tally
from coawilda.topics.batch import Corpus, add_counts, first_guess, sweep
from coawilda.topics.config import TopicConfig
from coawilda.topics.detector import Detector
from coawilda.topics.inference import ALPHA, ETA
from coawilda.topics.lda import OnlineLda
from coawilda.topics.window import Entry


class Plan(NamedTuple):
    """With the models and the window, which stand still until it takes effect, this decides a retraining."""

    documents: int  # the latest ones
    held_out: int  # the last of them, which the detection model scores and does not learn from
    fade: float  # what remains of all that was learned from earlier documents
    sweeps: int


class Retrained(NamedTuple):
    rows: Rows  # of the vocabulary
    counts: Floats  # their new expected counts
    thetas: Floats
    detector: Detector | None


def retrain(plan: Plan, entries: list[Entry], lda: OnlineLda, vocabulary: Vocabulary, config: TopicConfig) -> Retrained:
    """Assign the entries' words to topics afresh. Changes none of its arguments.

    It starts from the present topics and keeps the counts of earlier documents as a prior. So topic k is still
    topic k afterwards, and a dozen documents cannot wreck it.
    """
    terms, plain = _corpus(entries)
    rows = vocabulary.rows(terms)
    known = rows != UNKNOWN
    corpus = plain._replace(counts=plain.counts * vocabulary.weights(rows)[plain.words])

    present = lda.counts(rows) * known[:, None]
    beta = ((present + ETA) / (lda.totals + len(vocabulary) * ETA)).astype(np.float32)
    phi = first_guess(corpus, np.array([entry.theta for entry in entries]), beta)

    by_word = _without(corpus, present) * np.float32(plan.fade)
    elsewhere = np.maximum(lda.totals - present.sum(axis=0), 0) * plan.fade + len(vocabulary) * ETA
    by_document = np.zeros((len(entries), config.count), np.float32)
    add_counts(by_word, corpus.words, corpus.counts, phi)
    add_counts(
        by_document, np.repeat(np.arange(len(entries), dtype=np.int32), np.diff(corpus.starts)), corpus.counts, phi
    )
    earlier = elsewhere + by_word.sum(axis=0) - by_document.sum(axis=0)
    for _ in range(plan.sweeps):
        sweep(corpus, phi, by_document, by_word, (earlier + by_document.sum(axis=0)).astype(np.float32), ETA)

    gammas = np.maximum(by_document, 0) + np.float32(ALPHA)
    thetas = gammas / gammas.sum(axis=1, keepdims=True)
    detector = _detector(plan, entries, terms, plain, phi, config.delta) if config.adaptive else None
    return Retrained(rows[known], np.maximum(by_word[known], 0), thetas, detector)


def _corpus(entries: list[Entry]) -> tuple[list[str], Corpus]:
    """The entries' terms in order of appearance, and their documents in those numbers."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    bags = [tally(np.fromiter(map(numbers.__getitem__, entry.terms), np.int32)) for entry in entries]
    words, counts = zip(*bags, strict=True)
    starts = np.cumsum([0, *map(len, words)], dtype=np.int32)
    return list(numbers), Corpus(starts, np.concatenate(words), np.concatenate(counts))


def _without(corpus: Corpus, counts: Floats) -> Floats:
    """`counts` less the corpus's share of each word, which online learning has put there already."""
    own = np.bincount(corpus.words, corpus.counts)
    remaining = 1 - own / np.maximum(counts.sum(axis=1), own)
    return counts * remaining.astype(np.float32)[:, None]


def _detector(
    plan: Plan, entries: list[Entry], terms: list[str], corpus: Corpus, phi: Floats, delta: float
) -> Detector:
    """A model of the window alone. The held-out documents start its ADWINs off, so that it is never blind."""
    trained = len(entries) - plan.held_out
    words = corpus.words[: corpus.starts[trained]]
    counts = np.zeros((words.max() + 1, phi.shape[1]), np.float32)
    add_counts(counts, words, corpus.counts, phi)
    detector = Detector.from_counts(terms[: len(counts)], counts, delta)
    for entry in entries[trained:]:
        detector.observe(entry.terms)
    return detector
