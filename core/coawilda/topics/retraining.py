"""Retrains both models on the documents since the last drift."""

import threading
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Floats, Rows
from coawilda.text.vocabulary import UNKNOWN, Vocabulary
from coawilda.topics.batch import Corpus, add_counts, corpus_of, sweep
from coawilda.topics.config import TopicConfig
from coawilda.topics.detector import Detector
from coawilda.topics.inference import ALPHA, ETA
from coawilda.topics.lda import OnlineLda
from coawilda.topics.schedule import Plan
from coawilda.topics.window import Entry


class Retrained(NamedTuple):
    rows: Rows  # of the vocabulary
    counts: Floats  # their new expected counts
    thetas: Floats
    detector: Detector | None


class Retraining:
    """Runs once, in whichever thread asks first. It reads the model and the vocabulary, which must wait for it."""

    def __init__(
        self, plan: Plan, entries: list[Entry], lda: OnlineLda, vocabulary: Vocabulary, config: TopicConfig
    ) -> None:
        self.plan = plan
        self._inputs = plan, entries, lda, vocabulary, config
        self._lock = threading.Lock()
        self._result: Retrained | None = None

    @property
    def is_done(self) -> bool:
        return self._result is not None

    def run(self) -> None:
        self.result()

    def result(self) -> Retrained:
        with self._lock:
            if self._result is None:
                self._result = _retrain(*self._inputs)
            return self._result


def _retrain(
    plan: Plan, entries: list[Entry], lda: OnlineLda, vocabulary: Vocabulary, config: TopicConfig
) -> Retrained:
    """Assign the entries' words to topics afresh. Changes none of its arguments.

    It starts from the present topics and keeps the counts of earlier documents as a prior. So topic k is still
    topic k afterwards, and a dozen documents cannot wreck it.
    """
    rows, plain = _compact(corpus_of([entry.bag for entry in entries]), len(vocabulary))
    known = rows != UNKNOWN  # which stands for the words that were pruned since
    plain = plain._replace(counts=plain.counts * known[plain.words])
    corpus = plain._replace(counts=plain.counts * vocabulary.weights(rows)[plain.words])

    present, smoothing = lda.counts(rows), len(vocabulary) * ETA
    beta = (present + np.float32(ETA)) / (lda.totals + smoothing).astype(np.float32)
    owners = np.repeat(np.arange(len(entries), dtype=np.int32), np.diff(corpus.starts))
    phi = np.array([entry.theta for entry in entries])[owners] * beta[corpus.words]  # each word's share of each topic
    phi /= phi.sum(axis=1, keepdims=True)

    by_word = _without(corpus, present)
    prior = smoothing + by_word.sum(axis=0) + np.maximum(lda.totals - present.sum(axis=0), 0)
    by_document = np.zeros((len(entries), config.count), np.float32)
    add_counts(by_word, corpus.words, corpus.counts, phi)
    add_counts(by_document, owners, corpus.counts, phi)
    for _ in range(plan.sweeps):
        sweep(corpus, phi, by_document, by_word, (prior + by_document.sum(axis=0)).astype(np.float32), ETA)

    gammas = np.maximum(by_document, 0) + np.float32(ALPHA)
    detector = None
    if config.adaptive and plan.held_out is not None:
        detector = _detector(plan.held_out, entries, rows, plain, phi, config)
    return Retrained(rows[known], np.maximum(by_word[known], 0), gammas / gammas.sum(axis=1, keepdims=True), detector)


def _compact(corpus: Corpus, vocabulary: int) -> tuple[Rows, Corpus]:
    """The rows that a corpus uses, and the corpus with their places in that list for its words."""
    places = np.zeros(vocabulary + 1, np.int32)  # the last is UNKNOWN's
    places[corpus.words] = 1
    rows = np.flatnonzero(places).astype(np.int32)
    places[rows] = np.arange(len(rows))
    return np.where(rows == vocabulary, UNKNOWN, rows), corpus._replace(words=places[corpus.words])


def _without(corpus: Corpus, counts: Floats) -> Floats:
    """`counts` less the corpus's share of each word, which online learning has put there already."""
    own, total = np.bincount(corpus.words, corpus.counts), counts.sum(axis=1)
    remaining: Floats = np.divide(total - own, total, out=np.zeros(len(own)), where=total > own).astype(np.float32)
    return counts * remaining[:, None]


def _detector(
    held_out: int, entries: list[Entry], rows: Rows, corpus: Corpus, phi: Floats, config: TopicConfig
) -> Detector:
    """A model of the window alone. The held-out documents start its ADWINs off, so that it is never blind."""
    trained = len(entries) - held_out
    counts = np.zeros((len(rows), config.count), np.float32)
    add_counts(counts, corpus.words[: corpus.starts[trained]], corpus.counts, phi)
    detector = Detector.from_counts(rows, counts, config)
    for entry in entries[trained:]:
        detector.observe(entry.bag, entry.time)
    return detector
