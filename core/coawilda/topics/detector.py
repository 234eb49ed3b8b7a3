"""The paper's second model, which is frozen, and the ADWINs that watch documents through it."""

from itertools import repeat

import numpy as np
from msgspec.structs import replace

from coawilda.drift.adwin import AdwinBank, Cut
from coawilda.kernels.arrays import Floats, Rows, State
from coawilda.text.vocabulary import Bag
from coawilda.topics.config import TopicConfig
from coawilda.topics.episodes import DetectorStatus
from coawilda.topics.inference import ETA, bound_per_word, infer, weights_of

_ITERATIONS = 8  # any fixed function of a document serves for detection, converged or not
_TOPIC_GAIN = 2.0  # ADWIN allows for a range of 1, and a topic seldom moves by more than half of that


class Detector:
    """Runs one ADWIN on the likelihood per word, and one on each topic's proportion, to which it can be blind."""

    def __init__(self, rows: Rows, beta: Floats, config: TopicConfig) -> None:
        """`beta` has a first row for all unknown words, then one for each of these rows of the vocabulary."""
        self._beta = beta
        self._slots = np.zeros(config.max_words + 1, np.int32)
        self._place(rows)
        self._names = ["likelihood", *(f"topic {topic}" for topic in range(config.count))]
        self._gains = np.array([1.0, *[_TOPIC_GAIN] * config.count])
        # More series give more chances of a false alarm, though not in proportion, as they move together.
        self._adwins = AdwinBank(len(self._names), config.delta / len(self._names) ** 0.5)

    @classmethod
    def from_counts(cls, rows: Rows, counts: Floats, config: TopicConfig) -> Detector:
        """Freeze the topics that have these expected counts, by word and topic."""
        occurrences = counts.sum(axis=1)
        # Pruning must spare every word that the model knows, and still find others to keep.
        known = np.argsort(-occurrences, kind="stable")[: min(np.count_nonzero(occurrences), config.max_words // 4)]
        counts = counts[known]
        totals = counts.sum(axis=0, dtype=np.float64) + (len(known) + 1) * ETA
        # An unknown word is less likely than any known one, and equally so in every topic.
        unknown = np.full(config.count, ETA / totals.max() / 2)
        return cls(rows[known], np.vstack([unknown, (counts + ETA) / totals], dtype=np.float32), config)

    def observe(self, bag: Bag, time: float) -> float:
        """Score a document that the model was not trained on. Returns its log-likelihood per word."""
        posterior = infer(weights_of(self._beta, self._slots.take(bag.rows)), bag.counts, _ITERATIONS)
        likelihood, scores = bound_per_word(bag.counts, posterior), np.empty(len(self._names))
        scores[0], scores[1:] = likelihood, _TOPIC_GAIN * posterior.theta
        self._adwins.append(scores, time)
        return likelihood

    def alarm(self) -> tuple[str, Cut] | None:
        """The series that has changed most clearly, if any has, and its cut."""
        if (found := self._adwins.cut()) is None:
            return None
        series, cut = found
        gain = float(self._gains[series])
        return self._names[series], replace(cut, mean_before=cut.mean_before / gain, mean_after=cut.mean_after / gain)

    def status(self) -> tuple[DetectorStatus, ...]:
        """The likelihood's ADWIN, then those of the topics."""
        means = (self._adwins.means / self._gains).tolist()
        return tuple(map(DetectorStatus, self._names, repeat(self._adwins.width), means))

    def renumber(self, renumbered: Rows) -> None:
        """Follow a pruning of the vocabulary that spared `rows`."""
        self._slots[self.rows] = 0
        self._place(renumbered[self.rows])

    def state(self) -> State:
        return {"rows": self.rows, "beta": self._beta, "adwins": self._adwins.state()}

    @classmethod
    def restored(cls, state: State, config: TopicConfig) -> Detector:
        detector = cls(np.array(state["rows"]), np.array(state["beta"]), config)
        detector._adwins.restore(state["adwins"])
        return detector

    def _place(self, rows: Rows) -> None:
        self.rows = rows
        self._slots[rows] = np.arange(1, len(rows) + 1)
