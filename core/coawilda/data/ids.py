"""The one place where ids become rows."""

from collections.abc import Iterable
from hashlib import blake2b
from zlib import crc32

import numpy as np

from coawilda.kernels.arrays import Rows


def short_hash(name: str) -> int:
    """32 bits that are the same in every process, and never 0."""
    return crc32(name.encode(errors="replace")) or 1


def long_hash(name: str) -> int:
    """64 bits from which the name cannot be worked out."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())


class Ids:
    """Gives each id a row, and hands out again the rows that were released."""

    def __init__(self, names: list[str] | None = None, free: Iterable[int] = ()) -> None:
        self.names = names or []  # by row; empty for a free one
        self.rows = dict(zip(self.names, range(len(self.names)), strict=True))
        self.rows.pop("", None)
        self.free = list(free)

    def add(self, name: str) -> int:
        if self.free:
            row = self.free.pop()
            self.names[row] = name
        else:
            row = len(self.names)
            self.names.append(name)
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
