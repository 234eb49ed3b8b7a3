"""The demo's traffic: articles are published, and simulated readers click only what the service shows them."""

import json
import time
from typing import NamedTuple

from msgspec.structs import replace

from coawilda.datasets.generated import subject_changes
from coawilda.evaluation.simulation.news_site import NewsSite
from coawilda.events import IMPRESSION, Interaction, Item
from coawilda_app.client import Client

SECONDS_PER_ARTICLE = 1.0
_VISITS_PER_ARTICLE = 15
_READERS = 150
_LIFE_SECONDS = 300 * SECONDS_PER_ARTICLE
_AT_LAUNCH = subject_changes(1_000)[0] - 10  # articles, so that the first story breaks soon after
_ROUNDS_AT_LAUNCH = 60  # of visits, so that the model has learned something by the time that a person looks
_SCENARIO = "front-page"
_AB_TEST = {"model": {"share": 0.85}, "trending": {"share": 0.15, "options": {"ranker": "trending"}}}


class Read(NamedTuple):
    reader: str
    subject: str


class Newsroom:
    """Runs a generated news site against a service, on the real clock."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._site = NewsSite(users=_READERS)

    def launch(self) -> list[Read]:
        """Starts an A/B test, publishes the articles of the last minutes, and lets the first readers in."""
        self._client.set_scenario(_SCENARIO, variants=_AB_TEST)
        now = time.time()
        self._client.add_items(self._article(now - age * SECONDS_PER_ARTICLE) for age in range(_AT_LAUNCH, 0, -1))
        return [read for _ in range(_ROUNDS_AT_LAUNCH) for read in self._serve_visits()]

    def advance(self) -> None:
        """Publishes the next article, and serves the visits that come before the one after it."""
        self._client.add_items(self._article(time.time()))
        self._serve_visits()

    def _serve_visits(self) -> list[Read]:
        """Shows a list to each of some readers, and reports the impressions and clicks."""
        events, reads = [], []
        for reader in dict.fromkeys(self._site.next_visitor() for _ in range(_VISITS_PER_ARTICLE)):
            shown = self._client.recommend(reader, scenario=_SCENARIO, metadata=True)
            subjects = {item.item_id: item.categories[0] for item in shown.items if item.categories}
            visit = Interaction(reader, recommendation_id=shown.recommendation_id)
            if shown.items:  # after the computer has slept, every article may have expired
                events.append(replace(visit, type=IMPRESSION, item_ids=tuple(shown.item_ids)))
            for item_id in self._site.clicks(reader, shown.item_ids):
                events.append(replace(visit, type="click", item_id=item_id))
                reads.append(Read(reader, subjects[item_id]))
        self._client.add_interactions(events)
        return reads

    def _article(self, published: float) -> Item:
        article = self._site.publish(published)
        return replace(
            article,
            expires_at=published + _LIFE_SECONDS,
            attributes={"subject": article.categories[0], "words": len(article.text.split())},
            metadata=json.dumps({"text": article.text, "published": published}),  # for the news page
        )
