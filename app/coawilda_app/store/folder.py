"""The data folder: its locks, and the snapshot files in it."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from coawilda.errors import InputError
from coawilda_app.store.base import CHUNK_BYTES
from coawilda_app.store.settings import StoreSettings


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
        return sorted(self._folder.glob("snapshot-*.npz"))

    def read_chunk(self, name: str, index: int) -> bytes:
        try:
            with self._path(name).open("rb") as file:
                file.seek(index * CHUNK_BYTES)
                return file.read(CHUNK_BYTES)
        except FileNotFoundError:
            return b""

    def add_chunk(self, name: str, data: bytes) -> None:
        with self._path(name, "draft").open("ab") as file:
            file.write(data)

    def finish(self, name: str) -> None:
        move_durably(self._path(name, "draft"), self._path(name))

    def drop_drafts(self) -> None:
        for path in self._folder.glob("snapshot-*.draft"):
            path.unlink()

    def keep_only(self, names: Collection[str]) -> None:
        for path in set(self.finished()) - set(map(self._path, names)):
            path.unlink()

    def _path(self, name: str, suffix: str = "npz") -> Path:
        return self._folder / f"snapshot-{name}.{suffix}"
