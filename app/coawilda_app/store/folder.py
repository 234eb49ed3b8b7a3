"""The data folder: its locks, and the snapshot files in it."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from coawilda.errors import InputError
from coawilda_app.store.base import CHUNK_BYTES
from coawilda_app.store.settings import StoreSettings

DATABASE = "log.sqlite"

# A position and a time in microseconds. Other files in the folder, such as an operator's exports, are never touched.
_SNAPSHOT = re.compile(r"snapshot-\d{12}-\d{16}\.(npz|draft)")
_CHUNKS_PER_SYNC = 8  # on some file systems, a commit's fsync also waits for other files' unwritten data


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Whether the lock was free. The system releases it if the process dies."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def claim_folder(settings: StoreSettings) -> Iterator[None]:
    """Keep other services out of the data folder, if one is used."""
    if settings.redis_url is not None:
        yield
        return
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with try_lock(settings.data_dir / "service.lock") as free:
        if not free:
            raise InputError(f"the data folder {settings.data_dir} is in use by another coawilda service")
        yield


def is_store_file(path: Path) -> bool:
    """Whether a store in that file's folder would take the file for its own."""
    is_reserved = _SNAPSHOT.fullmatch(path.name) or path.name in (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")
    return bool(is_reserved) and path.with_name(DATABASE).exists()


def move_durably(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(target)
    if sys.platform != "win32":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class SnapshotFiles:
    """Each snapshot is a file that `coawilda import` and `Recommender.load` read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def finished(self) -> list[Path]:
        return self._own("npz")

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def read_chunk(self, name: str, index: int) -> bytes:
        try:
            with self._path(name).open("rb") as file:
                file.seek(index * CHUNK_BYTES)
                return file.read(CHUNK_BYTES)
        except FileNotFoundError:
            return b""

    def add_chunk(self, name: str, index: int, data: bytes | memoryview) -> None:
        with self._path(name, "draft").open("r+b" if index else "wb") as file:  # fails if the draft was deleted
            file.seek(index * CHUNK_BYTES)
            file.write(data)
            if (index + 1) % _CHUNKS_PER_SYNC == 0:
                file.flush()
                os.fsync(file.fileno())

    def finish(self, name: str) -> None:
        move_durably(self._path(name, "draft"), self._path(name))

    def drop(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def drop_drafts(self) -> None:
        for path in self._own("draft"):
            path.unlink()

    def keep_only(self, names: Collection[str]) -> None:
        for path in set(self.finished()) - set(map(self._path, names)):
            path.unlink()

    def _own(self, suffix: str) -> list[Path]:
        return sorted(path for path in self._folder.glob(f"snapshot-*.{suffix}") if _SNAPSHOT.fullmatch(path.name))

    def _path(self, name: str, suffix: str = "npz") -> Path:
        return self._folder / f"snapshot-{name}.{suffix}"
