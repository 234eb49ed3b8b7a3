"""The CoAWILDA paper's comparison of AWILDA with online LDA (section 5.1)."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

import numpy as np
from msgspec import Struct

from coawilda.errors import InputError
from coawilda.kernels.arrays import Array
from coawilda.text.tokeniser import Tokeniser
from coawilda.topics.awilda import Awilda, Document
from coawilda.topics.config import TopicConfig
from coawilda.topics.schedule import FIRST_FIT

TRAINING_SHARE = 0.2
MAX_DOCUMENTS = 100_000
SPAN = 200  # documents in the paper's moving average, and in what counts as "after a drift"


class Perplexities(Struct, frozen=True):
    """One model's perplexity, exp(−Σ ln p(document) / Σ words), on documents that it had not yet seen."""

    overall: float
    after_drifts: float | None  # over the SPAN documents after each drift; None without any
    curve: list[float]  # at each scored document, over the last SPAN
    log_likelihoods: list[float]  # of each scored document, per word


class Comparison(Struct, frozen=True):
    """Documents are numbered from 1, leaving out those with no words. The first `trained` are not scored."""

    trained: int
    scored: int
    drifts: list[int]  # the scored documents at which AWILDA raised an alarm
    awilda: Perplexities
    online_lda: Perplexities


def compare_perplexity(texts: Iterable[str], config: TopicConfig | None = None, seed: int = 0) -> Comparison:
    """Train both models on the first fifth of `texts`; then score each further text, and learn from it.

    As in the paper, words that occur once are dropped. Only the first MAX_DOCUMENTS texts with words are read.
    Raises InputError if there are too few to train on.
    """
    config = config or TopicConfig()
    documents = _documents(texts, config.language)
    trained = int(len(documents) * TRAINING_SHARE)
    if trained < FIRST_FIT:
        needed = math.ceil(FIRST_FIT / TRAINING_SHARE)
        raise InputError(f"perplexity needs at least {needed} items with text, and there are {len(documents)}")
    adaptive, drifts = _test_then_learn(documents, trained, config.model_copy(update={"adaptive": True}), seed)
    plain, _ = _test_then_learn(documents, trained, config.model_copy(update={"adaptive": False}), seed)
    after_drift = np.zeros(len(adaptive), bool)
    for number in drifts:
        after_drift[number - trained :][:SPAN] = True
    return Comparison(trained, len(adaptive), drifts, _summary(adaptive, after_drift), _summary(plain, after_drift))


def _documents(texts: Iterable[str], language: str) -> list[list[str]]:
    documents = list(islice(filter(None, map(list, map(Tokeniser(language), texts))), MAX_DOCUMENTS))
    occurrences = Counter(chain.from_iterable(documents))
    return [kept for terms in documents if (kept := [term for term in terms if occurrences[term] > 1])]


def _test_then_learn(
    documents: list[list[str]], trained: int, config: TopicConfig, seed: int
) -> tuple[list[tuple[float, float]], list[int]]:
    """Each scored document's likelihood per word and length, and the places of drifts."""
    model = Awilda(config, seed)
    scores, drifts = [], []
    for row, terms in enumerate(documents):
        if row >= trained:
            scores.append(model.log_likelihood(terms))
        model.add(Document(row, str(row), terms, 0.0, row))
        if row >= trained and model.episodes and model.episodes[-1].position == row:
            drifts.append(row + 1)
    return scores, drifts


def _summary(scores: list[tuple[float, float]], after_drift: Array) -> Perplexities:
    per_word, lengths = np.array(scores).T
    totals = per_word * lengths
    moving = [np.convolve(values, np.ones(SPAN))[: len(values)] for values in (totals, lengths)]
    return Perplexities(
        overall=math.exp(-totals.sum() / lengths.sum()),
        after_drifts=math.exp(-totals[after_drift].sum() / lengths[after_drift].sum()) if after_drift.any() else None,
        curve=np.exp(-moving[0] / moving[1]).tolist(),
        log_likelihoods=per_word.tolist(),
    )
