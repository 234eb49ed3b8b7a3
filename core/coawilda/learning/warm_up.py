"""A tiny stream that reaches every kernel, to have them compiled before real work comes."""

from collections.abc import Iterator

from coawilda.events import Event, Interaction, InteractionDeletion, Item, ItemDeletion, UserMerge

ITEMS = 500  # enough for short lists; one more sets off an eviction
_WEEK = 7 * 86400.0


def warm_up_events() -> Iterator[Event]:
    """For a recommender that is empty, and capped at `ITEMS`. Afterwards user `b` has had the item `17`."""
    yield from (Item(f"filler {number}", categories=("all",)) for number in range(ITEMS))
    for number in range(18):
        item_id, user_id, time = str(number), "ab"[number % 2], number * _WEEK
        yield Item(item_id, "green tea", timestamp=time)
        yield Interaction(user_id, "", time, "impression", item_ids=(item_id, "0"))
        yield Interaction(user_id, item_id, time, event_id=item_id)
    yield from (UserMerge("a", "b"), ItemDeletion("9"), InteractionDeletion("a", "8"), Interaction("b", "17"))
