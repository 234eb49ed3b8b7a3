"""What the topic model makes of a stream's items."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from coawilda.config import Config
from coawilda.datasets.stream import Stream
from coawilda.events import Item
from coawilda.models.trending import Trending
from coawilda.recommender import Recommender
from coawilda.topics.episodes import Episode, Point
from coawilda.topics.journal import MAX_POINTS
from coawilda.topics.perplexity import Comparison, compare_perplexity


class TextDrifts(NamedTuple):
    episodes: list[Episode]
    likelihoods: list[Point]


def find_drifts(stream: Stream, config: Config) -> TextDrifts:
    """What the service would report. The items get a pass of their own, so that no model's speed pays for it."""
    watcher, items = Recommender(Trending, config), _items(stream)
    likelihoods: list[Point] = []
    while batch := list(islice(items, MAX_POINTS)):  # the topic model remembers no more
        watcher.apply(batch)
        last = likelihoods[-1].document if likelihoods else 0
        likelihoods += [point for point in watcher.topics.curve() if point.document > last]
    return TextDrifts(list(watcher.topics.episodes), likelihoods)


def perplexities(stream: Stream, config: Config) -> Comparison:
    """AWILDA against online LDA, on the items in the order they came."""
    return compare_perplexity((f"{item.title}\n{item.text}" for item in _items(stream)), config.topics, config.seed)


def _items(stream: Stream) -> Iterator[Item]:
    return islice((event for event in stream if isinstance(event, Item)), stream.items)
