"""The embedded store: the log in SQLite, and snapshot files beside it."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from coawilda_app.store.base import (
    FORMAT,
    PAGE_BYTES,
    PAGE_RECORDS,
    Mark,
    Page,
    Record,
    Store,
    StoreError,
    chain,
    check_format,
    digest,
    first_mark,
)
from coawilda_app.store.folder import DATABASE, SnapshotFiles, try_lock
from coawilda_app.store.sqlite_file import SqliteFile
from coawilda_app.store.sqlite_segments import SEGMENT_BYTES, Segments

# `base` has one row: the mark up to which the log is trimmed. Its `untidy` asks for a VACUUM, as format 1 did after
# every trim. An append touches only a segment, to write fewer pages.
_TABLES = (
    "base (log TEXT, position INTEGER, checksum TEXT, untidy INTEGER)",
    "snapshots (name TEXT PRIMARY KEY, manifest BLOB)",
    "notes (name TEXT PRIMARY KEY, data BLOB)",
)
_MEASURE_EVERY_BYTES = SEGMENT_BYTES // 8
_YIELD_SECONDS = 0.005  # between the steps of a purge, so that a waiting append gets the write lock


class SqliteStore(Store):
    """A store in a folder on a local disk."""

    kind = "sqlite"

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder = folder
        self._files = SnapshotFiles(folder)
        self._unmeasured_bytes = _MEASURE_EVERY_BYTES
        self._written: set[str] = set()  # snapshots begun under the lease
        with self._reported():
            self._database = SqliteFile(folder / DATABASE, timeout)
        try:
            self._create_tables()
        except BaseException:
            self._database.close()
            raise

    def _create_tables(self) -> None:
        with self._transaction(writes=True) as db:
            check_format(_format(db), f"the data folder {self._folder}")
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    def is_blank(self) -> bool:
        return self.head() is None and not self._files.finished()

    def begin(self, payload: bytes) -> None:
        with self._change() as db:
            if _base(db) is not None:
                return
            if remains := self._files.finished():
                raise StoreError(
                    f"{self._folder} has snapshots, but its {DATABASE} is missing or empty: put that back, "
                    f"or give up later events with `coawilda import --force {remains[-1]}`"
                )
            mark = first_mark(payload)
            db.execute("INSERT INTO base VALUES (?, 0, '', 0)", (mark.log,))
            Segments(db).add(Record(1, mark.checksum, payload))

    def append(self, payload: bytes, known: Mark, erases: bool = False) -> Mark | None:
        payload_digest = digest(payload)
        with self._change() as db:
            base, segments = _base(db), Segments(db)
            if base is None or not _holds(base, segments, known):
                return None
            if base.position and not any(self._files.has(name) for (name,) in db.execute("SELECT name FROM snapshots")):
                raise StoreError(f"the snapshots in {self._folder} were deleted, so a write could not be recovered")
            head = _head(base, segments)
            mark = Mark(head.log, head.position + 1, chain(head.checksum, payload_digest))
            is_due = self._unmeasured_bytes >= _MEASURE_EVERY_BYTES
            self._unmeasured_bytes = len(payload) + (0 if is_due else self._unmeasured_bytes)
            segments.add(Record(mark.position, mark.checksum, payload), is_due and segments.is_last_full())
        return mark

    def read(self, after: int) -> Page:
        records, size = [], 0
        with self._transaction() as db:
            if (base := _base(db)) is None:
                return Page(None, [])
            segments = Segments(db)
            with closing(segments.records(max(after, base.position))) as stored:
                for record in stored:
                    records.append(record)
                    size += len(record.payload)
                    if size >= PAGE_BYTES or len(records) == PAGE_RECORDS:
                        break
            return Page(_head(base, segments), records)

    def room(self) -> int:
        with self._reported():
            return shutil.disk_usage(self._folder).free

    def manifests(self) -> dict[str, bytes]:
        with self._transaction() as db:
            rows = db.execute("SELECT name, manifest FROM snapshots")
            return {name: manifest if self._files.has(name) else b"" for name, manifest in rows}

    def read_chunk(self, name: str, index: int) -> bytes:
        with self._reported():
            return self._files.read_chunk(name, index)

    def read_note(self, name: str) -> bytes | None:
        with self._transaction() as db:
            row = db.execute("SELECT data FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def write_note(self, name: str, data: bytes) -> None:
        with self._transaction(writes=True) as db:
            db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, data))

    @contextmanager
    def lease(self) -> Iterator[bool]:
        with self._reported(), try_lock(self._folder / "snapshot.lock") as held:
            try:
                yield held
            finally:
                if held:
                    self._drop_unpublished()

    def write_chunk(self, name: str, index: int, data: bytes | memoryview) -> None:
        self._written.add(name)
        with self._reported():
            self._files.add_chunk(name, index, data)

    def publish(self, name: str, manifest: bytes, mark: Mark, keep: str | None, trim_through: int) -> None:
        with self._reported():
            self._files.finish(name)
        with self._change() as db:
            base, segments = _base(db), Segments(db)
            if base is None or not _holds(base, segments, mark):
                raise StoreError("the log changed while a snapshot was written")
            if trim_through > base.position and (checksum := segments.checksum(trim_through)):
                db.execute("UPDATE base SET position = ?, checksum = ?", (trim_through, checksum))
            db.execute("DELETE FROM snapshots WHERE name IS NOT ?", (keep,))
            db.execute("INSERT INTO snapshots VALUES (?, ?)", (name, manifest))

    def replace(self, name: str, manifest: bytes, mark: Mark, expected: Mark | None) -> None:
        with self._reported():
            self._files.finish(name)
        with self._change() as db:
            base, segments = _base(db), Segments(db)
            if (base and _head(base, segments)) != expected:
                raise StoreError("the log changed while a snapshot was written")
            segments.drop_all()
            db.execute("DELETE FROM base")
            db.execute("DELETE FROM snapshots")
            db.execute("INSERT INTO base VALUES (?, ?, ?, 1)", mark)
            db.execute("INSERT INTO snapshots VALUES (?, ?)", (name, manifest))

    def purge(self) -> None:
        names = self.manifests()
        with self._reported():
            self._files.keep_only(names)
        while self._drop_a_trimmed_segment():
            time.sleep(_YIELD_SECONDS)
        with self._reported(), self._database.connection(writes=True) as db:
            if _should_vacuum(db):
                db.executescript("VACUUM; UPDATE base SET untidy = 0")
            busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise StoreError(f"another program is reading {self._folder / DATABASE}, so its WAL cannot be emptied")

    def close(self) -> None:
        self._database.close()

    def _drop_a_trimmed_segment(self) -> bool:
        with self._transaction(writes=True) as db:
            base = _base(db)
            return base is not None and Segments(db).drop_oldest(base.position)

    def _drop_unpublished(self) -> None:
        written, self._written = self._written, set()
        self._files.drop_drafts()
        with suppress(StoreError):  # then it is unknown what was published, and the next purge decides
            for name in written - self.manifests().keys():
                self._files.drop(name)

    @contextmanager
    def _change(self) -> Iterator[sqlite3.Connection]:
        """A transaction that stores data. Only that raises the format, so reading leaves an older folder as it was."""
        with self._transaction(writes=True) as db:
            if _format(db) < FORMAT:
                db.execute(f"PRAGMA user_version = {FORMAT}")
            yield db

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        with self._reported(), self._database.connection(writes) as db, db:
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield db

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"the data folder {self._folder}: {error}") from error


def _format(db: sqlite3.Connection) -> int:
    return _pragma(db, "user_version")


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def _base(db: sqlite3.Connection) -> Mark | None:
    row = db.execute("SELECT log, position, checksum FROM base").fetchone()
    return Mark(*row) if row else None


def _head(base: Mark, segments: Segments) -> Mark:
    last = segments.last()
    return Mark(base.log, *last) if last else base


def _holds(base: Mark, segments: Segments, mark: Mark) -> bool:
    """Whether the log leads through `mark`, as far as the entries that are still kept can tell."""
    head = _head(base, segments)
    if head.log != mark.log or head.position <= mark.position:
        return head == mark
    return segments.checksum(mark.position) in (None, mark.checksum)


def _should_vacuum(db: sqlite3.Connection) -> bool:
    """Free pages are reused. They go back to the disk only when so little is left that VACUUM delays no write."""
    free = _pragma(db, "freelist_count")
    used_bytes = (_pragma(db, "page_count") - free) * _pragma(db, "page_size")
    return (free > 0 and used_bytes < SEGMENT_BYTES) or bool(db.execute("SELECT 1 FROM base WHERE untidy").fetchall())
