"""A SQLite database that several processes share, and whose files may be deleted while it is open."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from coawilda_app.store.base import StoreError
from coawilda_app.store.folder import move_durably

log = logging.getLogger(__name__)

_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;  -- on macOS, fsync stops at the drive's cache
PRAGMA secure_delete = ON;  -- freed pages are overwritten with zeros
PRAGMA temp_store = MEMORY;  -- VACUUM's copy of the log stays out of other folders
SELECT 1 FROM sqlite_master;  -- the first read creates the -wal and -shm files
"""
_LOCK_POLL_SECONDS = 0.0005


class SqliteFile:
    """One connection in WAL mode, for any thread.

    Writes and checkpoints hold a file lock, so no two connections ever do either at once. That rules out the WAL-reset
    bug of SQLite 3.7.0 to 3.51.2, in which a checkpoint that overlaps another connection's commit can later lose it.
    SQLite's automatic checkpoints run inside a commit, and so under the lock too.
    """

    def __init__(self, path: Path, timeout: float) -> None:
        self._path, self._timeout = path, timeout
        self._files = [path, Path(f"{path}-wal"), Path(f"{path}-shm")]
        self._thread_lock = threading.Lock()
        self._write_lock = FileLock(path.with_name("write.lock"), thread_local=False)
        with self._writing():
            self._open()

    @contextmanager
    def connection(self, writes: bool) -> Iterator[sqlite3.Connection]:
        """The connection, outside any transaction. A write fails unless it has reached the files in the folder."""
        with self._thread_lock:
            if self._is_detached():
                with self._writing():
                    self._reattach()
            with self._writing() if writes else nullcontext():
                yield self._db
            if writes and self._is_detached():
                raise StoreError(f"{self._path} was deleted during a write")

    def close(self) -> None:
        """Needs no write lock: SQLite checkpoints on closing only when no other connection is open."""
        with self._thread_lock:
            self._db.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if not self._path.parent.is_dir():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._write_lock.acquire(timeout=self._timeout, poll_interval=_LOCK_POLL_SECONDS):
            yield

    def _open(self) -> None:
        db = sqlite3.connect(self._path, timeout=self._timeout, isolation_level=None, check_same_thread=False)
        try:
            db.executescript(_PRAGMAS)
        except BaseException:
            db.close()
            raise
        self._db, self._identities = db, list(map(_identity, self._files))

    def _is_detached(self) -> bool:
        """SQLite goes on writing to a deleted file without complaint."""
        return list(map(_identity, self._files)) != self._identities

    def _reattach(self) -> None:
        """The open connection can still read deleted files. The first process to notice copies them back."""
        if _identity(self._path) in (None, self._identities[0]):
            log.error("%s or its WAL was deleted: writing it back", self._path)
            draft = self._path.with_suffix(".restoring")
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(draft)) as copy:
                self._db.backup(copy)
            for stale in self._files[1:]:
                stale.unlink(missing_ok=True)
            move_durably(draft, self._path)
        detached = self._db
        self._open()
        detached.close()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino
