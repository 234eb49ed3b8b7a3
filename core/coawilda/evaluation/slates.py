"""Slates: lists that a site showed, each with the items that were then clicked. A model is asked to reorder them."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from coawilda.datasets.stream import StreamEvent
from coawilda.evaluation.feedback import Weigher, is_impression, item_ids_of
from coawilda.evaluation.metrics import gains
from coawilda.evaluation.scores import Scores, numbered
from coawilda.events import Interaction
from coawilda.recommender import Recommender

_OPEN_SECONDS = 1800  # how long after a slate a click still belongs to it
_MOST_OPEN = 20  # slates per user
_LONGEST = 1000  # items of a slate that are scored, which is the most that the service reranks
_CUTOFFS = (5, 10)


@dataclass(eq=False, slots=True)
class Slate:
    place: int  # of its first event, among all events
    user_id: str
    time: float | None
    recommendation_id: str | None
    shown: dict[str, None] = field(default_factory=dict)  # a set, in order
    clicked: set[str] = field(default_factory=set)

    def is_open_at(self, time: float | None) -> bool:
        return time is None or self.time is None or time - self.time <= _OPEN_SECONDS

    def is_continued_by(self, impression: Interaction) -> bool:
        """A page may report the items of one list as they scroll into view, so a shared id outweighs the time."""
        if impression.recommendation_id != self.recommendation_id:
            return False
        if self.recommendation_id is not None:
            return True
        is_whole = bool(impression.item_ids) or (self.time is None and bool(self.clicked))
        return impression.timestamp == self.time and not is_whole


def find_slates(events: Iterable[StreamEvent], first_place: int, weigh: Weigher) -> list[Slate]:
    """The slates from `first_place` on that have both a clicked item and one that was passed over, in order."""
    finder = _SlateFinder()
    for place, event in enumerate(events):
        if isinstance(event, Interaction):
            if is_impression(event.type):
                finder.show(place, event)
            elif weigh(event) > 0:
                finder.click(place, event)
    scored = [slate for slate in finder.clicked if slate.place >= first_place and len(slate.clicked) < len(slate.shown)]
    return sorted(scored, key=lambda slate: slate.place)


class _SlateFinder:
    def __init__(self) -> None:
        self.clicked: set[Slate] = set()
        self._open: defaultdict[str, list[Slate]] = defaultdict(list)  # by user, newest first
        # Clicks of the present instant. A log sorted by time may put them ahead of their own impressions.
        self._early: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._instant: float | None = None

    def show(self, place: int, event: Interaction) -> None:
        slates = self._open_slates(event)
        slate = next((slate for slate in slates if slate.is_continued_by(event)), None)
        if slate is None:
            slate = Slate(place, event.user_id, event.timestamp, event.recommendation_id)
            self._open[event.user_id] = [slate, *slates[: _MOST_OPEN - 1]]
        early = self._early.get(event.user_id, {})
        for item_id in item_ids_of(event)[: _LONGEST - len(slate.shown)]:
            slate.shown[item_id] = None
            if item_id in early:
                slate.place = min(slate.place, early.pop(item_id))  # so that it is scored before that click is learned
                self._credit(slate, item_id)

    def click(self, place: int, event: Interaction) -> None:
        showing = [slate for slate in self._open_slates(event) if event.item_id in slate.shown]
        named = [slate for slate in showing if slate.recommendation_id == event.recommendation_id]
        if showing:
            self._credit((named or showing)[0], event.item_id)
        elif event.timestamp is not None:
            self._early[event.user_id].setdefault(event.item_id, place)

    def _open_slates(self, event: Interaction) -> list[Slate]:
        if event.timestamp != self._instant:
            self._instant = event.timestamp
            self._early.clear()
        return [slate for slate in self._open.get(event.user_id, ()) if slate.is_open_at(event.timestamp)]

    def _credit(self, slate: Slate, item_id: str) -> None:
        slate.clicked.add(item_id)
        self.clicked.add(slate)


def measure_slate(recommender: Recommender, slate: Slate) -> list[float]:
    """The AUC, the reciprocal rank of the first click, and NDCG at each cutoff, of the model's order."""
    # The order shown is shuffled away, since it would give away where the clicks are to whatever keeps it on a tie.
    shuffled = random.Random(slate.place).sample(list(slate.shown), len(slate.shown))
    listed = recommender.recommend(slate.user_id, len(shuffled), candidates=shuffled).item_ids
    order = dict.fromkeys([*listed, *shuffled])  # what the service leaves out goes last
    ranks = np.flatnonzero([item_id in slate.clicked for item_id in order]) + 1
    ideal = np.arange(len(ranks)) + 1
    auc = 1 - (ranks - ideal).mean() / (len(order) - len(ranks))
    return [auc, 1 / ranks[0], *(gains(ranks, cutoff).sum() / gains(ideal, cutoff).sum() for cutoff in _CUTOFFS)]


def slate_scores(model: str, slates: list[Slate], measured: list[list[float]]) -> Scores:
    names = ["auc", "mrr", *(f"ndcg@{cutoff}" for cutoff in _CUTOFFS)]
    users = numbered([slate.user_id for slate in slates])
    return Scores(model, users, dict(zip(names, np.array(measured).T, strict=True)))
