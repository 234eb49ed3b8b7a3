"""The embedded store: the log in SQLite, and snapshot files beside it."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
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
from coawilda_app.store.folder import SnapshotFiles, try_lock

DATABASE = "log.sqlite"

# `base` has one row: the mark at which the log was last trimmed. Appends touch only `log`, to write fewer pages.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS base (log TEXT, position INTEGER, checksum TEXT, untidy INTEGER);
CREATE TABLE IF NOT EXISTS log (position INTEGER PRIMARY KEY, checksum TEXT, payload BLOB);
CREATE TABLE IF NOT EXISTS snapshots (name TEXT PRIMARY KEY, manifest BLOB);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_HEAD = """
SELECT base.log, coalesce(log.position, base.position), coalesce(log.checksum, base.checksum)
FROM base LEFT JOIN log ON log.position = (SELECT max(position) FROM log)
"""


class SqliteStore(Store):
    kind = "sqlite"

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder = folder
        self._files = SnapshotFiles(folder)
        self._turn = threading.Lock()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._reported():
            self._db = sqlite3.connect(folder / DATABASE, timeout, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        check_format(version, f"the data folder {self._folder}")
        self._db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA fullfsync = ON;  -- on macOS, fsync stops at the drive's cache
            PRAGMA secure_delete = OFF;  -- it misses copies left by moving rows, so `tidy` rewrites the file
            PRAGMA temp_store = MEMORY;  -- VACUUM's copy of the log stays out of other folders
        """)
        if version == 0:
            self._db.executescript(_SCHEMA)

    def is_blank(self) -> bool:
        return self.head() is None and not self._files.finished()

    def begin(self, payload: bytes) -> None:
        with self._transaction("IMMEDIATE"):
            if self._head() is not None:
                return
            if remains := self._files.finished():
                raise StoreError(
                    f"{self._folder} has snapshots, but its {DATABASE} is missing or empty: put that back, "
                    f"or give up later events with `coawilda import --force {remains[-1]}`"
                )
            mark = first_mark(payload)
            self._db.execute("INSERT INTO base VALUES (?, 0, '', 0)", (mark.log,))
            self._db.execute("INSERT INTO log VALUES (1, ?, ?)", (mark.checksum, payload))

    def append(self, payload: bytes, known: Mark, erases: bool = False) -> Mark | None:
        payload_digest = digest(payload)
        with self._transaction("IMMEDIATE"):
            head = self._head()
            if head is None or not self._holds(head, known):
                return None
            mark = Mark(head.log, head.position + 1, chain(head.checksum, payload_digest))
            self._db.execute("INSERT INTO log VALUES (?, ?, ?)", (mark.position, mark.checksum, payload))
        return mark

    def read(self, after: int) -> Page:
        records, size = [], 0
        query = "SELECT position, checksum, payload FROM log WHERE position > ? ORDER BY position LIMIT ?"
        with self._transaction(), closing(self._db.execute(query, (after, PAGE_RECORDS))) as rows:
            for row in rows:
                records.append(Record(*row))
                size += len(records[-1].payload)
                if size >= PAGE_BYTES:
                    break
            return Page(self._head(), records)

    def room(self) -> int:
        with self._reported():
            return shutil.disk_usage(self._folder).free

    def manifests(self) -> dict[str, bytes]:
        with self._transaction():
            return dict(self._db.execute("SELECT name, manifest FROM snapshots"))

    def read_chunk(self, name: str, index: int) -> bytes:
        with self._reported():
            return self._files.read_chunk(name, index)

    @contextmanager
    def lease(self) -> Iterator[bool]:
        with self._reported(), try_lock(self._folder / "snapshot.lock") as held:
            try:
                yield held
            finally:
                if held:
                    self._files.drop_drafts()

    def write_chunk(self, name: str, index: int, data: bytes) -> None:
        with self._reported():
            self._files.add_chunk(name, data)

    def publish(self, name: str, manifest: bytes, mark: Mark, keep: str | None, trim_through: int) -> None:
        with self._reported():
            self._files.finish(name)
        with self._transaction("IMMEDIATE"):
            head = self._head()
            if head is None or not self._holds(head, mark):
                raise StoreError("the log changed while a snapshot was written")
            self._db.execute(
                "UPDATE base SET position = log.position, checksum = log.checksum, untidy = 1 "
                "FROM log WHERE log.position = ?",
                (trim_through,),
            )
            self._db.execute("DELETE FROM log WHERE position <= ?", (trim_through,))
            self._db.execute("DELETE FROM snapshots WHERE name IS NOT ?", (keep,))
            self._db.execute("INSERT INTO snapshots VALUES (?, ?)", (name, manifest))

    def replace(self, name: str, manifest: bytes, mark: Mark, expected: Mark | None) -> None:
        with self._reported():
            self._files.finish(name)
        with self._transaction("IMMEDIATE"):
            if self._head() != expected:
                raise StoreError("the log changed while a snapshot was written")
            for table in ("base", "log", "snapshots"):
                self._db.execute(f"DELETE FROM {table}")
            self._db.execute("INSERT INTO base VALUES (?, ?, ?, 1)", mark)
            self._db.execute("INSERT INTO snapshots VALUES (?, ?)", (name, manifest))

    def tidy(self) -> None:
        names = self.manifests()
        with self._turn, self._reported():
            self._files.keep_only(names)
            if self._db.execute("SELECT 1 FROM base WHERE untidy").fetchall():
                self._db.executescript("VACUUM; UPDATE base SET untidy = 0")
            busy, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise StoreError(f"another program is reading {self._folder / DATABASE}, so its WAL cannot be emptied")

    def close(self) -> None:
        with self._turn:
            self._db.close()

    def _head(self) -> Mark | None:
        row = self._db.execute(_HEAD).fetchone()
        return Mark(*row) if row else None

    def _holds(self, head: Mark, mark: Mark) -> bool:
        if head.log != mark.log or head.position <= mark.position:
            return head == mark
        row = self._db.execute("SELECT checksum FROM log WHERE position = ?", (mark.position,)).fetchone()
        return row is None or row[0] == mark.checksum

    @contextmanager
    def _transaction(self, mode: str = "DEFERRED") -> Iterator[None]:
        with self._turn, self._reported(), self._db:
            self._db.execute(f"BEGIN {mode}")
            yield

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"the data folder {self._folder}: {error}") from error
