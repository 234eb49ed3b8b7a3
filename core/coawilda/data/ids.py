"""The one place where ids become rows."""

from collections.abc import Iterable
from hashlib import blake2b
from zlib import crc32

import numpy as np

from coawilda.kernels.arrays import Rows

_MOST_IN_ONE_DICT = 120_000  # a plain dict is quicker, and up to here is also quick to rebuild or split
_SHARDS = 127  # odd, because each dict places its keys by the lowest bits of the same hash


def short_hash(name: str) -> int:
    """32 bits that are the same in every process, and never 0."""
    return crc32(name.encode(errors="replace")) or 1


def long_hash(name: str) -> int:
    """64 bits from which the name cannot be worked out."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())


class ShardedRows:
    """The part of a dict's interface that `Ids.rows` offers, over many small dicts.

    A dict that grows or has many keys replaced is now and then rebuilt whole, which takes 100 ms at a million keys.
    """

    def __init__(self, rows: Iterable[tuple[str, int]]) -> None:
        self._shards: list[dict[str, int]] = [{} for _ in range(_SHARDS)]
        for name, row in rows:
            self._shards[hash(name) % _SHARDS][name] = row
        self._length = sum(map(len, self._shards))

    def get(self, name: str) -> int | None:
        return self._shards[hash(name) % _SHARDS].get(name)

    def __getitem__(self, name: str) -> int:
        return self._shards[hash(name) % _SHARDS][name]

    def __contains__(self, name: str) -> bool:
        return name in self._shards[hash(name) % _SHARDS]

    def __setitem__(self, name: str, row: int) -> None:
        shard = self._shards[hash(name) % _SHARDS]
        self._length += name not in shard
        shard[name] = row

    def __delitem__(self, name: str) -> None:
        del self._shards[hash(name) % _SHARDS][name]
        self._length -= 1

    def __len__(self) -> int:
        return self._length


class Ids:
    """Gives each id a row, and hands out again the rows that were released."""

    def __init__(self, names: list[str] | None = None, free: Iterable[int] = ()) -> None:
        self.names = names or []  # by row; empty for a free one
        named = ((name, row) for row, name in enumerate(self.names) if name)
        self.rows: dict[str, int] | ShardedRows = (ShardedRows if len(self.names) > _MOST_IN_ONE_DICT else dict)(named)
        self.free = list(free)

    def add(self, name: str) -> int:
        if self.free:
            row = self.free.pop()
            self.names[row] = name
        else:
            row = len(self.names)
            self.names.append(name)
            if row >= _MOST_IN_ONE_DICT and isinstance(whole := self.rows, dict):
                self.rows = ShardedRows(whole.items())
                whole.clear()  # a loop that still holds it must not find rows that were released since
        self.rows[name] = row
        return row

    def rename(self, row: int, name: str) -> None:
        del self.rows[self.names[row]]
        self.names[row] = name
        self.rows[name] = row

    def release(self, rows: Rows) -> None:
        for row in rows.tolist():
            del self.rows[self.names[row]]
            self.names[row] = ""
            self.free.append(row)

    def known_rows(self, names: Iterable[str]) -> Rows:
        return np.array([self.rows[name] for name in names if name in self.rows], np.int32)

    def names_of(self, rows: Rows) -> list[str]:
        return list(map(self.names.__getitem__, rows.tolist()))

    def state(self) -> dict[str, object]:
        return {"names": self.names, "free": np.array(self.free, np.int32)}
