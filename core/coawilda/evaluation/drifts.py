"""The drifts in a stream's text, to set beside the models' curves."""

from typing import NamedTuple

from coawilda.config import Config
from coawilda.datasets.stream import Stream
from coawilda.events import Item
from coawilda.models.trending import Trending
from coawilda.recommender import Recommender
from coawilda.topics.episodes import Episode, Point


class TextDrifts(NamedTuple):
    episodes: list[Episode]
    likelihoods: list[Point]  # of the latest documents


def find_drifts(stream: Stream, config: Config) -> TextDrifts:
    """What the service would report. The items get a pass of their own, so that no model's speed pays for it."""
    watcher = Recommender(Trending, config)
    for batch in stream.batches():
        watcher.apply(event for event in batch if isinstance(event, Item))
    return TextDrifts(list(watcher.topics.episodes), watcher.topics.curve())
