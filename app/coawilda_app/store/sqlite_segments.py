"""The log's entries in SQLite, split over small tables called segments.

Deleting rows can leave copies of them in pages that stay in use, and VACUUM would hold up writes while it rewrites the
whole log. Dropping a table frees, and so zeroes, every page that its rows were ever in, and a small one goes quickly.

The first segment is the table `log`, which in format 1 was the only one. Later ones are `log_<first position>`.
"""

from bisect import bisect_right
from collections.abc import Generator
from contextlib import closing
from sqlite3 import Connection

from coawilda_app.store.base import Record

SEGMENT_BYTES = 2 << 20
_LARGEST_BOUND_BYTES = 4 << 20  # binding a value copies it under the GIL, which writing to a blob lets go of
_ROW_BYTES = 32  # besides the payload


class Segments:
    """The segments as of one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        names = db.execute("SELECT name FROM sqlite_master WHERE name = 'log' OR name GLOB 'log_[0-9]*'")
        self._starts = sorted(int(name[4:] or 0) for (name,) in names)

    def last(self) -> tuple[int, str] | None:
        """The position and checksum of the newest entry."""
        for start in reversed(self._starts):
            query = f"SELECT position, checksum FROM {_table(start)} ORDER BY position DESC LIMIT 1"
            if row := self._db.execute(query).fetchone():
                return row[0], row[1]
        return None

    def checksum(self, position: int) -> str | None:
        for start in self._from(position)[:1]:
            query = f"SELECT checksum FROM {_table(start)} WHERE position = ?"
            if row := self._db.execute(query, (position,)).fetchone():
                return str(row[0])
        return None

    def records(self, after: int) -> Generator[Record]:
        for start in self._from(after + 1):
            query = f"SELECT position, checksum, payload FROM {_table(start)} WHERE position > ? ORDER BY position"
            with closing(self._db.execute(query, (after,))) as rows:
                yield from map(Record._make, rows)

    def is_last_full(self) -> bool:
        """Scans the last segment, so do not ask at every append."""
        query = f"SELECT total(length(payload) + {_ROW_BYTES}) >= {SEGMENT_BYTES} FROM "
        return any(self._db.execute(query + _table(start)).fetchone()[0] for start in self._starts[-1:])

    def add(self, record: Record, in_new_segment: bool = False) -> None:
        if in_new_segment or not self._starts:
            self._create(record.position if record.position > 1 else 0)
        table, (position, checksum, payload) = _table(self._starts[-1]), record
        if len(payload) < _LARGEST_BOUND_BYTES:
            self._db.execute(f"INSERT INTO {table} VALUES (?, ?, ?)", record)
            return
        self._db.execute(f"INSERT INTO {table} VALUES (?, ?, zeroblob(?))", (position, checksum, len(payload)))
        with self._db.blobopen(table, "payload", position) as blob:
            blob.write(payload)

    def drop_oldest(self, through: int) -> bool:
        """Drop the oldest segment if it has entries up to a position. Its later entries move to a new segment."""
        if not self._starts or max(self._starts[0], 1) > through:
            return False
        oldest = _table(self._starts.pop(0))
        if self._db.execute(f"SELECT 1 FROM {oldest} WHERE position > ? LIMIT 1", (through,)).fetchone():
            self._create(through + 1)
            self._db.execute(f"INSERT INTO {_table(through + 1)} SELECT * FROM {oldest} WHERE position > ?", (through,))
        self._db.execute(f"DROP TABLE {oldest}")
        return True

    def drop_all(self) -> None:
        while self._starts:
            self._db.execute(f"DROP TABLE {_table(self._starts.pop())}")

    def _from(self, position: int) -> list[int]:
        return self._starts[max(0, bisect_right(self._starts, position) - 1) :]

    def _create(self, start: int) -> None:
        self._db.execute(f"CREATE TABLE {_table(start)} (position INTEGER PRIMARY KEY, checksum TEXT, payload BLOB)")
        self._starts = sorted([*self._starts, start])


def _table(start: int) -> str:
    return f"log_{start}" if start else "log"
