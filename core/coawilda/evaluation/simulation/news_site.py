"""A generated news site."""

import random
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from coawilda.datasets.generated import SECONDS_PER_ARTICLE, START, new_article, new_interests
from coawilda.evaluation.simulation.site import Site, Visit
from coawilda.events import Item

_AT_LAUNCH = 40  # articles
_VISITS_PER_ARTICLE = 25
_HALF_LIFE = 60  # of an article's attraction, in articles
_CURIOSITY, _INTEREST = 0.02, 0.2  # the attraction of any typical article, and what each matching interest adds


class _Article(NamedTuple):
    number: int
    subject: str
    quality: float


class NewsSite(Site):
    """Articles of unequal quality that soon go stale, and readers who each follow a few subjects.

    Stories break at `generated.subject_changes`. To keep a clock of your own, call `publish`, `next_visitor` and
    `clicks` in place of `script`: articles age by how many came after them.
    """

    def __init__(self, seed: int = 0, *, users: int = 400, visits: int = 20_000) -> None:
        super().__init__(seed)
        self._visits = visits
        self._writers, self._arrivals = random.Random(f"articles {seed}"), random.Random(f"readers {seed}")
        self._articles: dict[str, _Article] = {}
        self._readers = [f"reader-{number + 1}" for number in range(users)]
        self._interests = {reader: new_interests(self._arrivals) for reader in self._readers}
        self._activity = list(accumulate(self._arrivals.expovariate(1) for _ in self._readers))

    def publish(self, time: float) -> Item:
        """The next article."""
        number = len(self._articles)
        item, quality = new_article(self._writers, number, time)
        self._articles[item.item_id] = _Article(number, item.categories[0], quality)
        return item

    def next_visitor(self) -> str:
        return self._arrivals.choices(self._readers, cum_weights=self._activity)[0]

    def attraction(self, user_id: str, item_id: str) -> float:
        if (article := self._articles.get(item_id)) is None:
            return 0.0
        interest = _CURIOSITY + _INTEREST * self._interests[user_id].count(article.subject)
        age = len(self._articles) - 1 - article.number
        return min(interest * article.quality * 2 ** (-age / _HALF_LIFE), 1.0)

    def script(self) -> Iterator[Item | Visit]:
        for earlier in range(_AT_LAUNCH, 0, -1):
            yield self.publish(START - earlier * SECONDS_PER_ARTICLE)
        for visit in range(self._visits):
            time = START + visit * SECONDS_PER_ARTICLE / _VISITS_PER_ARTICLE
            if visit % _VISITS_PER_ARTICLE == 0:
                yield self.publish(time)
            yield Visit(self.next_visitor(), time)
