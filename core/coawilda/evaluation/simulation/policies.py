"""Ways to choose a list: a recommender, and the simple rules that it has to beat."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from coawilda.config import Config
from coawilda.datasets.stream import StreamEvent
from coawilda.evaluation.feedback import is_impression, item_ids_of, weigher
from coawilda.evaluation.simulation.site import Visit
from coawilda.events import Item
from coawilda.kernels.arrays import Array, grown
from coawilda.recommender import Recommender

_CAP = 2  # times that a simple rule shows one item to one user
_VISITS_PER_ORDER = 20  # between two sortings of the catalogue
_HALF_LIFE = 500  # of counts, in likings and lists
_PRIOR_CLICKS, _PRIOR_PASSES = 0.5, 10
_POPULAR_ARMS, _NEW_ARMS = 100, 20


class Policy(ABC):
    """Chooses the list for each visit, from the events that it has been told of."""

    @abstractmethod
    def learn(self, events: list[StreamEvent]) -> None: ...

    @abstractmethod
    def choose(self, visit: Visit, count: int) -> list[str]: ...


class ModelPolicy(Policy):
    """The service's own lists."""

    def __init__(self, config: Config) -> None:
        self._recommender = Recommender(config=config, watch_text=False)
        self._recommender.warm_up()

    def learn(self, events: list[StreamEvent]) -> None:
        self._recommender.apply(events)

    def choose(self, visit: Visit, count: int) -> list[str]:
        return self._recommender.recommend(visit.user_id, count, now=visit.time).item_ids


class SimplePolicy(Policy):
    """One order of the items for everybody, less what the user has had or has been shown twice."""

    def __init__(self, config: Config) -> None:
        self._weigh, self._random = weigher(config), np.random.default_rng(config.seed)
        self._items: list[Item] = []
        self._rows: dict[str, int] = {}
        self._counts = np.zeros((0, 2))  # by row: clicks and impressions, which fade
        self._fresh = 1.0  # what a count of this moment weighs; it grows, so that old ones need no touching
        self._showings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._order: list[int] = []
        self._visits = 0

    @abstractmethod
    def merits(self, clicks: Array, impressions: Array) -> Array:
        """A score for each item, given oldest first."""

    def learn(self, events: list[StreamEvent]) -> None:
        for event in events:
            if isinstance(event, Item):
                self._items[self._row(event.item_id)] = event
            elif is_impression(event.type):
                self._count(item_ids_of(event), 1)
            elif weight := self._weigh(event):
                self._showings[event.user_id][event.item_id] = _CAP
                self._count([event.item_id] if weight > 0 else [], 0)

    def choose(self, visit: Visit, count: int) -> list[str]:
        if self._visits % _VISITS_PER_ORDER == 0 or len(self._order) < len(self._items):
            self._order = np.argsort(-self.merits(*self._counts[: len(self._items)].T / self._fresh)).tolist()
        self._visits += 1
        showings = self._showings[visit.user_id]
        live = (item.item_id for item in map(self._items.__getitem__, self._order) if _is_live(item, visit.time))
        chosen = list(islice((item_id for item_id in live if showings[item_id] < _CAP), count))
        showings.update(chosen)
        return chosen

    def _row(self, item_id: str) -> int:
        if item_id not in self._rows:
            self._rows[item_id] = len(self._items)
            self._items.append(Item(item_id))
            self._counts = grown(self._counts, len(self._items))
        return self._rows[item_id]

    def _count(self, item_ids: Iterable[str], column: int) -> None:
        for row in map(self._row, item_ids):
            self._counts[row, column] += self._fresh
        self._fresh *= 2 ** (1 / _HALF_LIFE)
        if self._fresh > 1e9:
            self._counts, self._fresh = self._counts / self._fresh, 1.0


class ClickRateBandit(SimplePolicy):
    """Thompson sampling of recent click rates. It tries the most clicked and the newest items before any other,
    since trying a whole catalogue would leave it little better than chance.
    """

    def merits(self, clicks: Array, impressions: Array) -> Array:
        is_arm = np.zeros(len(clicks), np.bool_)
        is_arm[np.argsort(clicks, kind="stable")[-_POPULAR_ARMS:]] = is_arm[-_NEW_ARMS:] = True
        merits: Array = self._random.beta(_PRIOR_CLICKS + clicks, _PRIOR_PASSES + np.maximum(impressions - clicks, 0))
        return merits + is_arm


class MostClicked(SimplePolicy):
    def merits(self, clicks: Array, impressions: Array) -> Array:
        return clicks + np.linspace(0, 1e-6, len(clicks))  # ties go to the newest


class Newest(SimplePolicy):
    def merits(self, clicks: Array, impressions: Array) -> Array:
        return np.arange(len(clicks))


class AtRandom(SimplePolicy):
    def merits(self, clicks: Array, impressions: Array) -> Array:
        return self._random.random(len(clicks))


SIMPLE_POLICIES: dict[str, type[SimplePolicy]] = {
    "click-rate bandit": ClickRateBandit,
    "most clicked lately": MostClicked,
    "newest first": Newest,
    "at random": AtRandom,
}


def _is_live(item: Item, time: float | None) -> bool:
    return not item.hidden and (item.expires_at is None or time is None or time < item.expires_at)
