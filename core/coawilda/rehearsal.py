"""A tiny stream that reaches every kernel, to have them compiled before real work comes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from coawilda.config import Config
from coawilda.events import Interaction, Item, ItemDeletion, UserMerge
from coawilda.facts.users import PAST_EVENT, SEEN_ITEM
from coawilda.ragged import Ragged

if TYPE_CHECKING:
    from coawilda.recommender import Recommender

_ITEMS = 16
_WEEK = 7 * 86400.0


def rehearse(make: Callable[[Config], "Recommender"], config: Config) -> None:
    stand_in = make(config.model_copy(update={"max_items": _ITEMS, "max_age_hours": None}))
    for number in range(_ITEMS + 2):  # enough to evict some
        item_id, time = str(number), number * _WEEK
        stand_in.apply([Item(item_id, "green tea", timestamp=time), Interaction("ab"[number % 2], item_id, time)])
    stand_in.apply([UserMerge("a", "b"), ItemDeletion("9"), Interaction("b", item_id)])
    for include_seen in (False, True):
        stand_in.recommend("b", explain=True, include_seen=include_seen)
    stand_in.similar(item_id)
    stand_in.trending()
    stand_in.has_seen("a", item_id)
    stand_in.rank("b", "10")
    stand_in.digest()
    for dtype in (PAST_EVENT, SEEN_ITEM):
        Ragged(dtype).warm_up()
