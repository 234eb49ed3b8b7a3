"""Items: their descriptions, and the few fields of them that kernels read."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from coawilda.data.ids import Ids
from coawilda.data.values import LATEST_TIME
from coawilda.events import Item
from coawilda.kernels.arrays import NO_ROWS, Rows, State, grown

UNUSED, LIVE, HIDDEN, DELETED = range(4)
UNDATED = LATEST_TIME  # an item that came before there was any time; its first interaction dates it

ITEM = np.dtype(
    [
        ("born", np.float64),  # its date, or its first interaction if that came sooner
        ("expires", np.float64),
        ("active", np.int64),  # the stream position of its last event
        ("status", np.int64),
    ]
)


class Catalogue:
    def __init__(self) -> None:
        self.ids = Ids()
        self.table = np.zeros(0, ITEM)
        self.deleted = 0
        # With no spare room, so that saving needs no copy, which would stall reads.
        self._descriptions: list[Item | None] = []
        self._members: defaultdict[str, set[int]] = defaultdict(set)
        self._member_rows: dict[str, Rows] = {}  # `_members` as arrays, made when asked for

    def __len__(self) -> int:
        return len(self.ids.rows) - self.deleted

    def reserve(self, rows: int) -> None:
        self.table = grown(self.table, rows)

    def find(self, item_id: str) -> int | None:
        """The row of an item, unless it is unknown or deleted."""
        row = self.ids.rows.get(item_id)
        return row if row is not None and self.table.item(row)[-1] in (LIVE, HIDDEN) else None

    def description(self, row: int) -> Item:
        if posted := self._posted(row):
            return posted
        return Item(self.ids.names[row], timestamp=self.table["born"].item(row))

    def was_posted(self, row: int) -> bool:
        return self._posted(row) is not None

    def put(self, row: int, item: Item, born: float, position: int) -> None:
        expires = np.inf if item.expires_at is None else item.expires_at
        self._set(row, item, (born, expires, position, HIDDEN if item.hidden else LIVE))

    def delete(self, row: int, position: int) -> None:
        self._set(row, None, (UNDATED, np.inf, position, DELETED))

    def release(self, rows: Rows) -> None:
        for row in rows.tolist():
            self._set(row, None, (0, 0, 0, UNUSED))
        self.ids.release(rows)

    def members(self, categories: Sequence[str]) -> Rows:
        """The rows in any of these categories; one that is in several comes several times."""
        parts = [self._rows_in(name) for name in dict.fromkeys(categories) if name in self._members]
        return parts[0] if len(parts) == 1 else np.concatenate([NO_ROWS, *parts])

    def categories(self, row: int) -> tuple[str, ...]:
        return posted.categories if (posted := self._posted(row)) else ()

    def least_needed(self, count: int, now: float) -> Rows:
        """Expired and deleted items first, then those that have been idle longest."""
        table = self.table[: len(self.ids.names)]
        dead = (table["status"] == DELETED) | (table["expires"] <= now)
        return np.lexsort((table["active"], ~dead, table["status"] == UNUSED))[:count].astype(np.int32)

    def state(self) -> State:
        rows = len(self.ids.names)
        return {"ids": self.ids.state(), "table": self.table[:rows], "descriptions": self._descriptions}

    def restore(self, state: State) -> None:
        self.ids = Ids(state["ids"]["names"], state["ids"]["free"].tolist())
        self.table = state["table"].view(ITEM)
        self.deleted = int(np.count_nonzero(self.table["status"] == DELETED))
        self._descriptions = msgspec.convert(state["descriptions"], list[Item | None])
        for row, item in enumerate(self._descriptions):
            for name in item.categories if item else ():
                self._members[name].add(row)

    def _posted(self, row: int) -> Item | None:
        return self._descriptions[row] if row < len(self._descriptions) else None

    def _set(self, row: int, item: Item | None, fields: tuple[float, float, int, int]) -> None:
        old, new = set(self.categories(row)), set(item.categories if item else ())
        for name in old ^ new:
            self._members[name] ^= {row}
            self._member_rows.pop(name, None)
            if not self._members[name]:
                del self._members[name]
        self.deleted += (fields[-1] == DELETED) - (self.table.item(row)[-1] == DELETED)
        self._descriptions += [None] * (row + 1 - len(self._descriptions))
        self._descriptions[row] = item
        self.table[row] = fields

    def _rows_in(self, category: str) -> Rows:
        if category not in self._member_rows:
            self._member_rows[category] = np.sort(np.fromiter(self._members[category], np.int32))
        return self._member_rows[category]
