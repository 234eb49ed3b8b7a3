"""AWILDA (Al-Ghossein, Murena, Abdessalem, Barré and Cornuéjols, RecSys 2018, section 4.1)."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from coawilda.drift.adwin import Cut
from coawilda.kernels.arrays import Floats, Rows, State
from coawilda.text.tokeniser import MAX_TERMS, Tokeniser
from coawilda.text.vocabulary import Bag, Vocabulary
from coawilda.topics.config import TopicConfig
from coawilda.topics.detector import Detector
from coawilda.topics.episodes import Episode, Point, Status, Topic
from coawilda.topics.explanation import MAX_SIDE, explain
from coawilda.topics.journal import Journal
from coawilda.topics.lda import OnlineLda
from coawilda.topics.retraining import Retraining
from coawilda.topics.schedule import FIRST_FIT, Plan, Schedule
from coawilda.topics.window import Entry, Window

_CHECK_EVERY = 4  # documents between searches for a cut


class Document(NamedTuple):
    item_row: int
    item_id: str
    terms: list[str]
    time: float
    position: int  # events applied so far


class Awilda:
    """Topics for a stream of documents, retrained when the stream changes subject.

    Each document updates one LDA model, and is scored by a second, frozen one. When ADWIN cuts the series of scores,
    both are retrained on the documents after the cut. A retraining takes effect just before the next document.
    """

    def __init__(self, config: TopicConfig, seed: int = 0) -> None:
        self.config = config
        self.tokeniser = Tokeniser(config.language)
        self._seed = seed
        self._vocabulary = Vocabulary(config.max_words)
        self._lda = OnlineLda(config.count, config.max_words)
        self._detector: Detector | None = None
        self._window = Window()
        self._schedule = Schedule()
        self._journal = Journal()
        self._pending: Retraining | None = None
        self._top_words: dict[tuple[int, int], list[str]] = {}  # a cache, good until the next document

    # Learning

    def add(self, document: Document) -> list[tuple[int, Floats]]:
        """Learn from a document. Returns item rows with their topic proportions, θ.

        That is usually this item alone, but none before the first fit, and the whole window after any fit.
        """
        self._window.forget([document.item_row])  # any earlier text of this item
        self._top_words.clear()
        changes = self._adopt_retraining()
        if not document.terms:
            return [*changes, (document.item_row, np.full(self.config.count, 1 / self.config.count, np.float32))]

        terms = document.terms if len(document.terms) <= MAX_TERMS else document.terms[:MAX_TERMS]
        if not self._vocabulary.has_room(terms):
            self._prune()
        bag, weighted = self._vocabulary.add(terms)
        theta = self._learn(bag.rows, weighted)
        self._window.append(document.item_id, Entry(document.item_row, bag, theta, float(document.time)))
        self._schedule.count_document()
        if plan := self._watch(document, bag) or self._schedule.refresh(len(self._window), self._window.documents):
            self._prepare(plan)
        if not self._schedule.fits:
            return self._adopt_retraining()  # the first fit is small, and there may be no next document
        return [*changes, (document.item_row, theta)]

    def forget(self, item_rows: Iterable[int]) -> None:
        """Never again return these rows or show their items' ids, unless they are added anew."""
        rows = [int(row) for row in item_rows]
        self._window.forget(rows)
        self._journal.forget(rows)

    @property
    def pending_work(self) -> Callable[[], None] | None:
        """A retraining that the next `add` will need. Run it in any thread beforehand, or leave it to `add`."""
        return self._pending.run if self._pending and not self._pending.is_done else None

    def warm_up(self) -> None:
        """Compile or load every kernel that learning needs."""
        scratch = Awilda(TopicConfig(count=2, max_words=2 * MAX_TERMS))
        for row in range(FIRST_FIT + _CHECK_EVERY):
            scratch.add(Document(row, "", ["warm", "up"], 0.0, row))

    def _prune(self) -> None:
        renumbered = self._vocabulary.prune(protected=self._detector.rows if self._detector else None)
        self._lda.renumber(renumbered)
        self._window.renumber(renumbered)
        if self._detector:
            self._detector.renumber(renumbered)

    def _learn(self, rows: Rows, counts: Floats) -> Floats:
        if not self._schedule.fits:
            # A random start for the first fit, which sets the topics apart.
            random = np.random.default_rng([self._seed, self._window.documents])
            return random.dirichlet(np.ones(self.config.count)).astype(np.float32)
        memory = self.config.memory
        return self._lda.learn(rows, counts, len(self._vocabulary), rate=1 / memory, corpus=memory)

    def _watch(self, document: Document, bag: Bag) -> Plan | None:
        """Score a document. If that reveals a drift, report it and plan the retraining."""
        if self._detector is None:
            return None
        number, time = self._window.documents, float(document.time)
        self._journal.points.append((number, time, self._detector.observe(bag, time)))
        if number % _CHECK_EVERY or (alarm := self._detector.alarm()) is None:
            return None
        detector, cut = alarm
        plan = self._schedule.after_cut(min(cut.size_after, len(self._window)))
        self._report(document, detector, cut, plan)
        return plan

    def _report(self, document: Document, detector: str, cut: Cut, plan: Plan) -> None:
        after = min(cut.size_after, len(self._window) - 1)  # a very slow drift may begin before the window does
        entries = self._window.named(after + min(cut.size_before, MAX_SIDE))
        fell, rose = explain(entries[:-after], entries[-min(after, MAX_SIDE) :], self._vocabulary.spellings, self.words)
        episode = Episode(
            time=float(document.time),
            position=int(document.position),
            document=self._window.documents,
            began_time=cut.began_time,
            began_document=self._window.documents - cut.size_after + 1,
            detector=detector,
            size_before=cut.size_before,
            size_after=cut.size_after,
            mean_before=cut.mean_before,
            mean_after=cut.mean_after,
            retrained=("topic model", "detection model"),
            retrained_on=plan.documents,
            rising_words=rose.words,
            falling_words=fell.words,
            rising_topics=rose.topics,
            falling_topics=fell.topics,
            examples_before=tuple(fell.examples.values()),
            examples_after=tuple(rose.examples.values()),
        )
        self._journal.record(episode, fell.examples | rose.examples)

    def _prepare(self, plan: Plan) -> None:
        self._pending = Retraining(plan, self._window.latest(plan.documents), self._lda, self._vocabulary, self.config)

    def _adopt_retraining(self) -> list[tuple[int, Floats]]:
        if self._pending is None:
            return []
        plan, result = self._pending.plan, self._pending.result()
        self._pending = None
        self._lda.assign(result.rows, result.counts)
        self._detector = result.detector or self._detector
        self._schedule.complete(plan)
        return self._window.revise(result.thetas)

    # Reading

    @property
    def episodes(self) -> Sequence[Episode]:
        """The latest drifts, oldest first."""
        return self._journal.episodes

    def status(self) -> Status:
        detectors = self._detector.status() if self._detector else ()
        window = detectors[0].width if detectors else 0
        return Status(
            documents=self._window.documents,
            fitted=self._schedule.fits > 0,
            drifts=self._journal.drifts,
            retrainings=max(0, self._schedule.fits - 1),
            window=window,
            log_likelihood_per_word=detectors[0].mean if window else None,
            vocabulary=len(self._vocabulary),
            detectors=detectors,
        )

    def curve(self) -> list[Point]:
        """The latest documents' likelihood under the detection model."""
        return [Point(*point) for point in self._journal.points]

    def describe(self, words: int = 10) -> list[Topic]:
        """Each topic's share of all words, and its commonest ones. Empty before the first fit."""
        if not self._schedule.fits:
            return []
        shares = (self._lda.totals / self._lda.totals.sum()).tolist()
        return [Topic(topic, share, tuple(self.words(topic, words))) for topic, share in enumerate(shares)]

    def words(self, topic: int, count: int) -> list[str]:
        """Up to `count` of a topic's commonest words, as a text spelled them."""
        if (topic, count) not in self._top_words:
            rows = self._lda.top_rows(topic, count, len(self._vocabulary))
            self._top_words[topic, count] = [self._vocabulary.spellings[row] for row in rows]
        return list(self._top_words[topic, count])

    def log_likelihood(self, terms: list[str]) -> tuple[float, float]:
        """The topic model's lower bound per word for a document that is not empty, and its weighted length."""
        rows, counts = self._vocabulary.look_up(terms)
        counts *= self._vocabulary.weights(rows)
        return self._lda.bound(rows, counts, len(self._vocabulary)), float(counts.sum())

    # Saving

    def state(self) -> State:
        return {
            "vocabulary": self._vocabulary.state(),
            "lda": self._lda.state(len(self._vocabulary)),
            "detector": self._detector.state() if self._detector else None,
            "window": self._window.state(),
            "journal": self._journal.state(),
            "schedule": self._schedule.state(),
            "pending": list(self._pending.plan) if self._pending else None,
        }

    def restore(self, state: State) -> None:
        """Continue from the `state` of an Awilda with the same config and seed."""
        self._vocabulary.restore(state["vocabulary"])
        self._lda.restore(state["lda"])
        self._detector = Detector.restored(state["detector"], self.config) if state["detector"] else None
        self._window.restore(state["window"])
        self._journal.restore(state["journal"])
        self._schedule.restore(state["schedule"])
        self._top_words.clear()
        self._pending = None
        if state["pending"]:
            self._prepare(Plan(*state["pending"]))
