"""A tiny stream that reaches every kernel, to have them compiled before real work comes."""

from typing import TYPE_CHECKING

from coawilda.data.users import PAST_EVENT, SEEN_ITEM
from coawilda.events import Interaction, Item, ItemDeletion, UserMerge
from coawilda.kernels.ragged import Ragged

if TYPE_CHECKING:
    from coawilda.recommender import Recommender

ITEMS = 400  # enough for short lists; one more sets off an eviction
_WEEK = 7 * 86400.0


def rehearse(stand_in: "Recommender") -> None:
    """`stand_in` must be empty, and capped at `ITEMS`."""
    stand_in.apply(Item(f"filler {number}", categories=("all",)) for number in range(ITEMS))
    for number in range(18):
        item_id, time = str(number), number * _WEEK
        stand_in.apply([Item(item_id, "green tea", timestamp=time), Interaction("ab"[number % 2], item_id, time)])
    stand_in.apply([UserMerge("a", "b"), ItemDeletion("9"), Interaction("b", item_id)])
    stand_in.recommend("b", 1, explain=True)
    stand_in.recommend("b", 1, include_seen=True, category="all")
    stand_in.similar(item_id)
    stand_in.trending(1)
    stand_in.has_seen("a", item_id)
    stand_in.rank("b", "10")
    stand_in.digest()
    for dtype in (PAST_EVENT, SEEN_ITEM):
        Ragged(dtype).warm_up()
