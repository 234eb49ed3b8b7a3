"""The paper's second model, which is frozen, and the ADWINs that watch documents through it."""

from itertools import repeat

import numpy as np

from coawilda.arrays import Doubles, Floats, Rows, State
from coawilda.drift.adwin import AdwinBank, Cut
from coawilda.jit import kernel
from coawilda.text.vocabulary import UNKNOWN, tally
from coawilda.topics.episodes import DetectorStatus
from coawilda.topics.inference import ETA, bound_per_word, infer, proportions

_ITERATIONS = 8  # any fixed function of a document serves for detection, converged or not
_LIKELIHOOD_GAIN = 1.0
_TOPIC_GAIN = 2.0


class Detector:
    """Runs one ADWIN on the likelihood per word, and one on each topic's proportion, to which it can be blind."""

    def __init__(self, terms: list[str], beta: Floats, delta: float) -> None:
        """`beta` has a row for each term, and a last one for all unknown words."""
        self._rows = {term: row for row, term in enumerate(terms)}
        self._beta = beta
        topics = beta.shape[1]
        self._names = ["likelihood", *(f"topic {topic}" for topic in range(topics))]
        self._gains = np.array([_LIKELIHOOD_GAIN, *[_TOPIC_GAIN] * topics])
        self._adwins = AdwinBank(len(self._names), delta / len(self._names))

    @classmethod
    def from_counts(cls, terms: list[str], counts: Floats, delta: float) -> "Detector":
        """Freeze the topics that have these expected counts, by term and topic."""
        totals = counts.sum(axis=0, dtype=np.float64) + len(terms) * ETA
        # An unknown word is less likely than any known one, and equally so in every topic.
        unknown = np.full(len(totals), ETA / totals.max() / 2)
        return cls(terms, np.vstack([(counts + ETA) / totals, unknown], dtype=np.float32), delta)

    def observe(self, terms: list[str]) -> float:
        """Score a document that the model was not trained on. Returns its log-likelihood per word."""
        rows = np.fromiter(map(self._rows.get, terms, repeat(UNKNOWN)), np.int32, len(terms))
        scores = _scores(self._beta, rows, self._gains)
        self._adwins.extend(scores)
        return float(scores[0, 0]) / _LIKELIHOOD_GAIN

    def alarm(self) -> tuple[str, Cut] | None:
        """The series that has changed most clearly, if any has, and its cut."""
        if (found := self._adwins.cut()) is None:
            return None
        series, cut = found
        gain = float(self._gains[series])
        return self._names[series], Cut(cut.size_before, cut.size_after, cut.mean_before / gain, cut.mean_after / gain)

    def status(self) -> tuple[DetectorStatus, ...]:
        """The likelihood's ADWIN, then those of the topics."""
        means = (self._adwins.means / self._gains).tolist()
        return tuple(map(DetectorStatus, self._names, repeat(self._adwins.width), means))

    def state(self) -> State:
        return {"terms": list(self._rows), "beta": self._beta, "adwins": self._adwins.state()}

    @classmethod
    def restored(cls, state: State, delta: float) -> "Detector":
        detector = cls(state["terms"], np.array(state["beta"]), delta)
        detector._adwins.restore(state["adwins"])
        return detector


@kernel
def _scores(table: Floats, tokens: Rows, gains: Doubles) -> Doubles:
    rows, counts = tally(tokens)
    topics = table.shape[1]
    beta = np.empty((topics, len(rows)), np.float32)
    for i in range(len(rows)):
        for k in range(topics):
            beta[k, i] = table[rows[i], k]  # UNKNOWN is the last row
    gamma, mix, ratio = infer(beta, counts, _ITERATIONS)
    scores = np.empty((1, 1 + topics))
    scores[0, 0] = gains[0] * bound_per_word(counts, gamma, mix, ratio)
    theta = proportions(gamma)
    for k in range(topics):
        scores[0, 1 + k] = gains[1 + k] * theta[k]
    return scores
