"""AWILDA (Al-Ghossein, Murena, Abdessalem, Barré and Cornuéjols, RecSys 2018, section 4.1)."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from coawilda.arrays import Floats, State
from coawilda.drift.adwin import Cut
from coawilda.text.tokeniser import MAX_TERMS, Tokeniser
from coawilda.text.vocabulary import Vocabulary
from coawilda.topics.config import TopicConfig
from coawilda.topics.detector import Detector
from coawilda.topics.episodes import Episode, Point, Status, Topic
from coawilda.topics.explanation import MAX_SIDE, explain
from coawilda.topics.journal import Journal
from coawilda.topics.lda import OnlineLda
from coawilda.topics.retraining import Plan, Retrained, retrain
from coawilda.topics.window import Entry, Window

FIRST_FIT = 16  # documents
_GROWTH = 2
_LAST_REFRESH = 2000
_MAX_HELD_OUT = 200
_CHECK_EVERY = 4
_PAST = 1000
_SWEEPS = 5
_EARLY_SWEEPS = 20


class Document(NamedTuple):
    item_row: int
    item_id: str
    terms: list[str]
    time: float
    position: int  # events applied so far


class Awilda:
    """Topics for a stream of documents, retrained when the stream changes subject."""

    def __init__(self, config: TopicConfig, seed: int = 0) -> None:
        self.config = config
        self.tokeniser = Tokeniser(config.language)
        self._seed = seed
        self._vocabulary = Vocabulary(config.max_words)
        self._lda = OnlineLda(config.count, config.max_words)
        self._detector: Detector | None = None
        self._window = Window()
        self._journal = Journal()
        self._fits = 0
        self._weight = 0.0
        self._since_cut = 0
        self._refresh_at = FIRST_FIT
        self._pending: _Job | None = None
        self._words: dict[tuple[int, int], list[str]] = {}

    def add(self, document: Document) -> list[tuple[int, Floats]]:
        revised = self._adopt() if self._pending else []
        if revised:
            revised = [pair for pair in revised if pair[0] != document.item_row]
        if not document.terms:
            self._window.forget([document.item_row])
            return [*revised, (document.item_row, np.full(self.config.count, 1 / self.config.count, np.float32))]
        terms = document.terms[:MAX_TERMS]
        if len(self._vocabulary) + len(terms) > self._vocabulary.capacity:
            self._lda.keep(self._vocabulary.prune())
        rows, counts = self._vocabulary.add(document.terms if len(terms) == len(document.terms) else terms)
        self._words.clear()
        self._since_cut += 1
        self._weight = min(self._weight + 1, self.config.memory)
        if self._fits:
            rate = 1 / self._weight if self._weight == self.config.memory else 1e-12
            theta = self._lda.learn(rows, counts, len(self._vocabulary), rate, 1 / rate)
        else:
            random = np.random.default_rng([self._seed, self._window.documents])
            theta = random.dirichlet(np.ones(self.config.count)).astype(np.float32)
        self._window.append(document.item_id, Entry(document.item_row, terms, theta))
        if self._detector:
            likelihood = self._detector.observe(terms)
            self._journal.points.append((self._window.documents, document.time, likelihood))
            if self._window.documents % _CHECK_EVERY == 0 and (alarm := self._detector.alarm()):
                self._drift(document, *alarm)
        if self._since_cut == self._refresh_at and not self._pending:
            documents = min(self._since_cut, len(self._window))
            sweeps = _SWEEPS if self._journal.drifts else _EARLY_SWEEPS
            self._schedule(Plan(documents, min(documents // 2, _MAX_HELD_OUT), 1.0, sweeps))
        if not self._fits:
            return self._adopt() if self._pending else []
        return [*revised, (document.item_row, theta)]

    def _drift(self, document: Document, detector: str, cut: Cut) -> None:
        after = min(cut.size_after, len(self._window) // 2)
        entries = self._window.latest(after + min(cut.size_before, MAX_SIDE))
        numbered = enumerate(entries, self._window.documents - len(entries) + 1)
        named = [(entry, self._window.item_id(number, entry)) for number, entry in numbered]
        fell, rose = explain(named[:-after], named[-after:][-MAX_SIDE:], self._vocabulary.spelling, self.words)
        episode = Episode(
            time=document.time,
            position=document.position,
            document=self._window.documents,
            detector=detector,
            size_before=cut.size_before,
            size_after=cut.size_after,
            mean_before=cut.mean_before,
            mean_after=cut.mean_after,
            retrained=("topic model", "detection model"),
            retrained_on=after,
            rising_words=rose.words,
            falling_words=fell.words,
            rising_topics=rose.topics,
            falling_topics=fell.topics,
            examples_before=tuple(fell.examples.values()),
            examples_after=tuple(rose.examples.values()),
        )
        self._journal.record(episode, fell.examples | rose.examples)
        self._since_cut = after
        self._schedule(Plan(after, 0, min(1.0, _PAST / max(1, self._weight - after)), _SWEEPS))

    def _schedule(self, plan: Plan) -> None:
        entries = self._window.latest(plan.documents)
        self._pending = _Job(plan, partial(retrain, plan, entries, self._lda, self._vocabulary, self.config))

    def _adopt(self) -> list[tuple[int, Floats]]:
        assert self._pending
        plan, result = self._pending.plan, self._pending.result()
        self._pending = None
        self._lda.fade(plan.fade)
        self._lda.assign(result.rows, result.counts)
        self._weight = plan.documents + (self._weight - plan.documents) * plan.fade
        self._detector = result.detector
        self._fits += 1
        self._words.clear()
        following = max(self._since_cut * _GROWTH, FIRST_FIT)
        self._refresh_at = following if following <= _LAST_REFRESH else 0
        return self._window.revise(result.thetas)

    def forget(self, item_rows: Iterable[int]) -> None:
        rows = [int(row) for row in item_rows]
        self._window.forget(rows)
        self._journal.forget(rows)

    @property
    def pending_work(self) -> Callable[[], None] | None:
        return self._pending.run if self._pending else None

    @property
    def episodes(self) -> Sequence[Episode]:
        return self._journal.episodes

    def status(self) -> Status:
        detectors = self._detector.status() if self._detector else ()
        window = detectors[0].width if detectors else 0
        return Status(
            documents=self._window.documents,
            fitted=self._fits > 0,
            drifts=self._journal.drifts,
            retrainings=max(0, self._fits - 1),
            window=window,
            log_likelihood_per_word=detectors[0].mean if window else None,
            vocabulary=len(self._vocabulary),
            detectors=detectors,
        )

    def curve(self) -> list[Point]:
        return [Point(*point) for point in self._journal.points]

    def describe(self, words: int = 10) -> list[Topic]:
        if not self._fits:
            return []
        shares = (self._lda.totals / self._lda.totals.sum()).tolist()
        return [Topic(topic, share, tuple(self.words(topic, words))) for topic, share in enumerate(shares)]

    def words(self, topic: int, count: int) -> list[str]:
        if (topic, count) not in self._words:
            counts = self._lda.counts(slice(len(self._vocabulary)))[:, topic]
            best = np.argsort(-counts, kind="stable")[:count]
            self._words[topic, count] = [self._vocabulary.spellings[row] for row in best if counts[row] > 0]
        return list(self._words[topic, count])

    def state(self) -> State:
        return {
            "vocabulary": self._vocabulary.state(),
            "lda": self._lda.state(len(self._vocabulary)),
            "detector": self._detector.state() if self._detector else None,
            "window": self._window.state(),
            "journal": self._journal.state(),
            "progress": [self._fits, self._weight, self._since_cut, self._refresh_at],
            "pending": list(self._pending.plan) if self._pending else None,
        }

    def restore(self, state: State) -> None:
        self._vocabulary.restore(state["vocabulary"])
        self._lda.restore(state["lda"])
        self._detector = Detector.restored(state["detector"], self.config.delta) if state["detector"] else None
        self._window.restore(state["window"])
        self._journal.restore(state["journal"])
        self._fits, self._weight, self._since_cut, self._refresh_at = state["progress"]
        self._words.clear()
        self._pending = None
        if state["pending"]:
            self._schedule(Plan(*state["pending"]))

    def warm_up(self) -> None:
        """Compile or load every kernel."""
        scratch = Awilda(TopicConfig(count=2, max_words=2_000, adaptive=self.config.adaptive))
        for row in range(FIRST_FIT + _CHECK_EVERY):
            scratch.add(Document(row, "", ["warm", "up"], 0.0, row))


class _Job:
    """A retraining that runs once, in whichever thread asks first."""

    def __init__(self, plan: Plan, work: Callable[[], Retrained]) -> None:
        self.plan = plan
        self._work = work
        self._lock = threading.Lock()
        self._result: Retrained | None = None

    def run(self) -> None:
        self.result()

    def result(self) -> Retrained:
        with self._lock:
            if self._result is None:
                self._result = self._work()
            return self._result
