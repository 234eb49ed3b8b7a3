"""What an interaction means under a recommender's settings."""

from collections.abc import Callable
from functools import lru_cache

from coawilda.config import Config
from coawilda.data.event_types import IMPRESSION, meaning_of
from coawilda.events import Interaction, Item
from coawilda.models.trending import Trending
from coawilda.recommender import Recommender

Weigher = Callable[[Interaction], float]
_KINDS_CACHED = 4096


def weigher(config: Config) -> Weigher:
    """Gives each interaction its weight, as the service would: above 0 for a liking, below 0 for a dislike."""
    recommender = Recommender(Trending, config, watch_text=False)

    @lru_cache(_KINDS_CACHED)
    def weight(kind: str, rating: float | None) -> float:
        return recommender.weight_of(Interaction("user", "item", type=kind, rating=rating))

    return lambda event: weight(event.type, event.rating) if event.item_id else 0.0


@lru_cache(_KINDS_CACHED)
def is_impression(kind: str) -> bool:
    return meaning_of(kind) == IMPRESSION


def item_ids_of(event: Item | Interaction) -> tuple[str, ...]:
    """One id, or all those of an impression that names a whole list."""
    return event.item_ids if isinstance(event, Interaction) and event.item_ids else (event.item_id,)
