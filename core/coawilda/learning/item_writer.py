"""Applies changes to the catalogue."""

from collections.abc import Callable

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict, replace

from coawilda.data.attributes import patched, to_attributes
from coawilda.data.catalogue import DELETED, HIDDEN, UNDATED
from coawilda.data.clock import see_item
from coawilda.data.values import EARLIEST_TIME, LATEST_TIME, to_id, to_seconds, to_text
from coawilda.events import Item, ItemDeletion, ItemPatch
from coawilda.kernels.arrays import Rows
from coawilda.learning.runtime import Runtime

_EVICTED_SHARE = 16  # a sweep costs much the same however few it takes, so it takes one in this many
_MOST_EVICTED_ITEMS = 8192  # but no more than this, so that no request waits long
_BLANK = Item("")


def surplus(held: int, cap: int, most_spare: int) -> int:
    """How many must go before one more is added."""
    return held - cap + min(cap // _EVICTED_SHARE, most_spare) if held >= cap else 0


class ItemWriter:
    """Posted items and ids that only interactions name each have the whole cap, so junk ids evict no posted item."""

    def __init__(self, runtime: Runtime, flush: Callable[[], None]) -> None:
        self._runtime, self._facts, self._learner, self._flush = runtime, runtime.facts, runtime.learner, flush

    def put(self, item: Item, received: float | None) -> None:
        self._store(_checked(item), received, is_posting=True, is_moderation=True)

    def patch(self, patch: ItemPatch, received: float | None) -> None:
        catalogue, item_id = self._facts.catalogue, to_id(patch.item_id)
        row, known_row = catalogue.find(item_id), catalogue.ids.rows.get(item_id)
        moderation = 0 if known_row is None else catalogue.table["moderation"][known_row]
        if row is None and (not patch.imported or moderation == DELETED or catalogue.evicted.covers(item_id)):
            return
        before = Item(item_id) if row is None else catalogue.description(row)
        changes = {name: value for name, value in asdict(patch).items() if value is not UNSET and name != "imported"}
        if patch.attributes is not UNSET:
            changes["attributes"] = patched(before.attributes, patch.attributes)
        if patch.imported and moderation == HIDDEN:
            changes["hidden"] = True
        is_moderation = not patch.imported and patch.hidden is not UNSET
        self._store(_checked(replace(before, **changes)), received, patch.imported, is_moderation)

    def delete(self, deletion: ItemDeletion) -> None:
        facts, row = self._facts, self.row_for(to_id(deletion.item_id))
        facts.count_item_event(row, is_posting=False)
        facts.catalogue.delete(row, is_moderation=not deletion.imported)
        self._learner.unread(row)

    def row_for(self, item_id: str) -> int:
        """An id that is new gets a row."""
        catalogue = self._facts.catalogue
        if (row := catalogue.ids.rows.get(item_id)) is not None:
            return row
        self._evict(len(catalogue.ids.rows) - catalogue.posted, is_posted=False)
        return self._open(item_id)

    def may_evict(self, new_ids: int, is_posting: bool) -> bool:
        catalogue = self._facts.catalogue
        held = catalogue.posted if is_posting else len(catalogue.ids.rows) - catalogue.posted
        return held + new_ids > self._facts.config.max_items

    def _store(self, item: Item, received: float | None, is_posting: bool, is_moderation: bool) -> None:
        facts, catalogue, is_dated = self._facts, self._facts.catalogue, item.timestamp is not None
        row = catalogue.ids.rows.get(item.item_id)
        was_posted = row is not None and bool(catalogue.table["is_posted"][row])
        if is_posting and not was_posted:
            self._evict(catalogue.posted, is_posted=True)
        is_known = catalogue.find(item.item_id) is not None
        row = self._open(item.item_id) if row is None else row
        table, before = catalogue.table, catalogue.description(row) if is_known else _BLANK
        position = facts.count_item_event(row, is_posting)

        if item.timestamp is None and is_known:
            item = replace(item, timestamp=before.timestamp)
        elif item.timestamp is None:
            item = replace(item, timestamp=facts.now if received is None and facts.has_time else received)
        elif received is None or item.timestamp <= received:
            see_item(facts.clock, item.timestamp)
        if not is_known or item.timestamp != before.timestamp:
            date = UNDATED if item.timestamp is None else item.timestamp
            table["is_scheduled"][row] = is_scheduled = received is not None and date > received
            table["published"][row] = date if is_scheduled or (received is None and is_dated) else -np.inf
            # An item known only from interactions is at least as old as they are.
            is_implied = is_known and not was_posted and not is_scheduled
            born = min(table["born"].item(row), date) if is_implied else date
            table["born"][row], table["active"][row] = born, position
            catalogue.redatings += was_posted or is_known
            self._learner.model.add_item(row, float(born), self._learner.sampler.serial)
        catalogue.put(row, item, is_posting, is_moderation)
        if self._learner.read(row, item, before, facts.now if item.timestamp is None else item.timestamp, position):
            self._runtime.refresh()

    def _open(self, item_id: str) -> int:
        catalogue = self._facts.catalogue
        row = catalogue.ids.add(item_id)
        if row >= self._runtime.item_room:
            self._runtime.reserve()
        catalogue.open(row, item_id)
        return row

    def _evict(self, held: int, is_posted: bool) -> None:
        facts = self._facts
        if count := surplus(held, facts.config.max_items, _MOST_EVICTED_ITEMS):
            self._flush()
            self._forget(facts.catalogue.least_needed(count, is_posted, facts.now))

    def _forget(self, rows: Rows) -> None:
        """It may pause, since a list can do with any part of a deleted item's traces. The rows are freed last."""
        facts = self._facts
        gone = np.zeros(len(facts.catalogue.ids.names), np.bool_)
        gone[rows] = True
        facts.catalogue.withdraw(rows, facts.now, facts.config.max_items)
        for lists in facts.users.lists.values():
            lists.remove_items(gone)
        self._learner.forget_items(rows, gone)
        facts.item_exposure[rows] = 0
        facts.catalogue.release(rows)
        self._runtime.refresh()


def _checked(item: Item) -> Item:
    """An event from the library may hold anything."""
    return replace(
        item,
        item_id=to_id(item.item_id),
        title=to_text(item.title),
        text=to_text(item.text),
        categories=tuple(map(to_id, [item.categories] if isinstance(item.categories, str) else item.categories)),
        timestamp=_seconds(item.timestamp),
        expires_at=_seconds(item.expires_at),
        hidden=bool(item.hidden),
        metadata=None if item.metadata is None else to_text(item.metadata),
        attributes=item.attributes and to_attributes(item.attributes),
    )


def _seconds(time: object) -> float | None:
    is_plain = time is None or (isinstance(time, float) and EARLIEST_TIME <= time <= LATEST_TIME)
    return time if is_plain else to_seconds(time)  # type: ignore[return-value]
