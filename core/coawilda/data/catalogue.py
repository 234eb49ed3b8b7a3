"""Items: their descriptions, and the few fields of them that kernels read."""

from collections.abc import Callable, Iterator

import numpy as np

from coawilda.data.descriptions import Descriptions
from coawilda.data.ids import Ids, short_hash
from coawilda.data.tombstones import Tombstones
from coawilda.data.values import LATEST_TIME
from coawilda.events import Item
from coawilda.kernels.arrays import Array, Rows, State, grown, record_type
from coawilda.pauses import may_pause

UNUSED, LIVE, HIDDEN, DELETED = range(4)
UNDATED = LATEST_TIME  # an item that came before there was any time; its first interaction dates it

ITEM = record_type(
    [
        ("born", "f8"),  # its date, or its first interaction if that came sooner
        ("published", "f8"),  # it is in no list before this, by the wall clock
        ("expires", "f8"),
        ("active", "i8"),  # the stream position of its last event
        ("key", "u4"),  # a hash of its id, which outlasts its row
        ("status", "u1"),
        ("moderation", "u1"),  # HIDDEN or DELETED if an editor made it so, which no import undoes
        ("is_posted", "?"),  # rather than known only from interactions
        ("is_scheduled", "?"),  # it was posted ahead of its date
    ]
)


class Catalogue:
    """Every item that was posted or that an interaction named."""

    def __init__(self) -> None:
        self.ids = Ids()
        self.table = np.zeros(0, ITEM)
        self.posted = 0  # rows, deleted ones included
        self._deleted = [0, 0]  # rows that were never posted, and rows that were
        self.redatings = 0  # counts the times that a row in use got a later date; it is not saved
        self.on_change: Callable[[int, Item | None, Item | None], None] = lambda row, before, after: None
        self.evicted = Tombstones()  # those that must not be listed, which a late event would otherwise bring back
        self._descriptions = Descriptions()

    def reserve(self, rows: int) -> None:
        self.table = grown(self.table, rows)

    def open(self, row: int, item_id: str) -> None:
        self.redatings += row < len(self.ids.names) - 1
        status = DELETED if self.evicted.covers(item_id) else UNUSED
        self._deleted[False] += status == DELETED
        self.table[row] = (UNDATED, -np.inf, np.inf, 0, short_hash(item_id), status, status, False, False)

    def open_all(self, source: Catalogue) -> None:
        """For a catalogue that shares the ids of `source`, and is about to hear of them all again."""
        table = self.table[: len(self.ids.names)]
        table["born"], table["published"], table["expires"] = UNDATED, -np.inf, np.inf
        table["key"] = source.table["key"][: len(table)]

    def find(self, item_id: str) -> int | None:
        """The row of an item, unless it is unknown or deleted."""
        row = self.ids.rows.get(item_id)
        return row if row is not None and self.table.item(row)[5] in (LIVE, HIDDEN) else None

    def description(self, row: int) -> Item:
        return self.stored(row) or Item(self.ids.names[row], timestamp=self.table["born"].item(row))

    def stored(self, row: int) -> Item | None:
        """None for an item that is deleted, or that nobody has described."""
        return self._descriptions.get(row)

    def described(self) -> Iterator[tuple[int, Item]]:
        return ((row, item) for row, item in enumerate(map(self.stored, range(len(self._descriptions)))) if item)

    def size(self, has_catalogue: bool) -> int:
        """How many items it has, hidden ones included. Where any were posted, only posted ones count."""
        return self.posted - self._deleted[True] if has_catalogue else len(self.ids.rows) - sum(self._deleted)

    def put(self, row: int, item: Item, is_posting: bool, is_moderation: bool) -> None:
        table = self.table  # by column, which in the interpreter is ten times as fast as by a record's attributes
        was_posted = table["is_posted"].item(row)
        self._deleted[was_posted] -= table["status"].item(row) == DELETED
        self.posted += is_posting and not was_posted
        table["is_posted"][row] = was_posted or is_posting
        table["status"][row] = HIDDEN if item.hidden else LIVE
        table["expires"][row] = np.inf if item.expires_at is None else item.expires_at
        if is_moderation:
            table["moderation"][row] = HIDDEN if item.hidden else 0
        self.evicted.discard(item.item_id)
        self._describe(row, item)

    def delete(self, row: int, is_moderation: bool) -> None:
        entry = self.table[row]
        self._deleted[bool(entry.is_posted)] += int(entry.status != DELETED)
        entry.status, entry.born, entry.expires = DELETED, UNDATED, np.inf
        if is_moderation:
            entry.moderation = DELETED
        self._describe(row, None)

    def withdraw(self, rows: Rows, now: float, limit: int) -> None:
        """Delete the items that are being evicted. They keep their rows until `release`."""
        gone = self.table[rows]
        is_barred = (gone["moderation"] != 0) | ~gone["is_posted"] & (gone["expires"] <= now)
        self._tally(gone, -1)
        self.table["status"][rows] = DELETED
        self._tally(self.table[rows], 1)
        for item_id in self.ids.names_of(rows[is_barred]):
            may_pause()
            self.evicted.add(item_id, now, limit)
        for row in rows[rows < len(self._descriptions)].tolist():
            may_pause()
            self._describe(row, None)

    def release(self, rows: Rows) -> None:
        self._tally(self.table[rows], -1)
        self.table[rows] = 0
        self.ids.release(rows)

    def least_needed(self, count: int, is_posted: bool, now: float) -> Rows:
        """Of the posted items or of the others: expired and deleted ones first, then those idle longest."""
        table = self.table[: len(self.ids.names)]
        rows = np.flatnonzero((table["is_posted"] == is_posted) & (table["status"] != UNUSED))
        may_pause()
        is_alive = (table["status"][rows] != DELETED) & (table["expires"][rows] > now)
        may_pause()
        need = table["active"][rows] + (is_alive.astype(np.int64) << 62)
        may_pause()
        return np.sort(rows[np.argpartition(need, min(count, len(rows) - 1))[:count]]).astype(np.int32)

    def state(self) -> State:
        return {
            "ids": self.ids.state(),
            "table": self.table[: len(self.ids.names)],
            "descriptions": self._descriptions,
            "evicted": self.evicted.state(),
        }

    def restore(self, state: State) -> None:
        self.ids = Ids(state["ids"]["names"], state["ids"]["free"].tolist())
        self.table = state["table"].view(ITEM)
        self.posted, self._deleted = 0, [0, 0]
        self._tally(self.table[: len(self.ids.names)], 1)
        self._descriptions = Descriptions.restored(state["descriptions"])
        self.evicted.restore(state["evicted"])

    def _tally(self, entries: Array, sign: int) -> None:
        """Add these entries to the counts, or take them away."""
        self.posted += sign * int(entries["is_posted"].sum())
        deleted = np.bincount(entries["is_posted"][entries["status"] == DELETED], minlength=2)
        self._deleted = (self._deleted + sign * deleted).tolist()

    def _describe(self, row: int, item: Item | None) -> None:
        self.on_change(row, self.stored(row), item)
        self._descriptions.put(row, item)
