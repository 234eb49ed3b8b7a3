"""The one place where ids become rows."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any
from zlib import crc32

import numpy as np

from coawilda.data.packed_ids import PackedIds
from coawilda.kernels.arrays import Rows

# The first rows' ids are in a dict and a list, which are quickest. At a million ids those would take 140 MB, and now
# and then 100 ms to rebuild, so later ids are packed.
PLAIN_ROWS = 120_000


def short_hash(name: str) -> int:
    """32 bits that are the same in every process, and never 0."""
    return crc32(name.encode("utf-8", "replace")) or 1


def long_hash(name: str) -> int:
    """64 bits from which the name cannot be worked out."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())


class ManyRows:
    """The part of a dict's interface that `Ids.rows` offers, once some ids are packed."""

    def __init__(self, first: dict[str, int], later: PackedIds) -> None:
        self._first, self._later = first, later

    def get(self, name: str) -> int | None:
        row = self._first.get(name)
        if row is not None or not isinstance(name, str):
            return row
        row = self._later.row(name)
        return None if row is None else PLAIN_ROWS + row

    def __getitem__(self, name: str) -> int:
        if (row := self.get(name)) is None:
            raise KeyError(name)
        return row

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __len__(self) -> int:
        return len(self._first) + self._later.count


class ManyNames(Sequence[str]):
    """Likewise for `Ids.names`. It takes no negative index."""

    def __init__(self, first: list[str], later: PackedIds) -> None:
        self._first, self._later = first, later

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            rows = range(len(self))[row]
            return [self._first[each] if each < PLAIN_ROWS else self._later.name(each - PLAIN_ROWS) for each in rows]
        return self._first[row] if row < PLAIN_ROWS else self._later.name(row - PLAIN_ROWS)

    def __len__(self) -> int:
        return PLAIN_ROWS + len(self._later)


class Ids:
    """Gives each id a row, and hands out again the rows that were released."""

    def __init__(self, names: Sequence[str] = (), free: Iterable[int] = ()) -> None:
        self._first_names = list(names[:PLAIN_ROWS])
        self._first_rows = {name: row for row, name in enumerate(self._first_names) if name}
        self.names: Sequence[str] = self._first_names  # by row; empty for a free one
        self.rows: dict[str, int] | ManyRows = self._first_rows
        self.free = list(free)
        for row in range(PLAIN_ROWS, len(names)):
            self._later.put(row - PLAIN_ROWS, names[row])

    def add(self, name: str) -> int:
        row = self.free.pop() if self.free else len(self.names)
        self._put(row, name)
        return row

    def rename(self, row: int, name: str) -> None:
        self._clear(row)
        self._put(row, name)

    def release(self, rows: Rows) -> None:
        for row in rows.tolist():
            self._clear(row)
            self.free.append(row)

    def known_rows(self, names: Iterable[str]) -> Rows:
        return np.array([row for row in map(self.rows.get, names) if row is not None], np.int32)

    def names_of(self, rows: Rows) -> list[str]:
        return list(map(self.names.__getitem__, rows.tolist()))

    def state(self) -> dict[str, object]:
        return {"names": self.names, "free": np.array(self.free, np.int32)}

    @cached_property
    def _later(self) -> PackedIds:
        later = PackedIds()
        self.rows, self.names = ManyRows(self._first_rows, later), ManyNames(self._first_names, later)
        return later

    def _put(self, row: int, name: str) -> None:
        if row < PLAIN_ROWS:
            self._first_names[row : row + 1], self._first_rows[name] = [name], row
        else:
            self._later.put(row - PLAIN_ROWS, name)

    def _clear(self, row: int) -> None:
        if row < PLAIN_ROWS:
            del self._first_rows[self._first_names[row]]
            self._first_names[row] = ""
        else:
            self._later.free(row - PLAIN_ROWS)
