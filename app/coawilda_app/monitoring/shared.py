"""Figures that one worker writes and any worker reads. They outlive a worker, but not the service."""

import mmap
import os
from pathlib import Path

import msgspec
import numpy as np

from coawilda.kernels.arrays import Doubles


class Worker(msgspec.Struct, frozen=True):
    """Which worker this is, and the temporary folder that it shares with the others, if there are any."""

    folder: Path | None = None
    number: int = 0


class SharedArray:
    """One array of floats per worker. Only its owner writes to it, so no lock is needed."""

    def __init__(self, worker: Worker, name: str, length: int) -> None:
        self._folder = worker.folder
        self._name = name
        size = 8 * length
        if self._folder is None:
            memory = mmap.mmap(-1, size)
        else:
            path = self._folder / f"{name}.{worker.number}.f64"
            if not path.exists():
                write_atomically(path, bytes(size))
            with path.open("r+b") as file:
                memory = mmap.mmap(file.fileno(), size)
        self.mine = memoryview(memory).cast("d")  # indexes faster than a NumPy array

    def by_worker(self) -> Doubles:
        if self._folder is None:
            return np.array([self.mine])
        return np.array([np.fromfile(path) for path in self._folder.glob(f"{self._name}.*.f64")])

    def total(self) -> Doubles:
        total: Doubles = self.by_worker().sum(axis=0)
        return total


class SharedRing:
    """The latest rows of a series that one worker appends to. Every worker reads the longest copy."""

    def __init__(self, worker: Worker, name: str, capacity: int, columns: int) -> None:
        self._array = SharedArray(worker, name, 1 + capacity * columns)  # the number of rows ever added, then the ring
        self._rows = np.asarray(self._array.mine)[1:].reshape(capacity, columns)

    @property
    def count(self) -> int:
        return int(self._array.mine[0])

    @property
    def last(self) -> Doubles:
        """This worker's newest row, which it may change in place. Zeros if there is none."""
        row: Doubles = self._rows[(self.count - 1) % len(self._rows)]
        return row

    def append(self, *row: float) -> None:
        self._rows[self.count % len(self._rows)] = row
        self._array.mine[0] += 1

    def read(self) -> tuple[int, Doubles]:
        """How many rows were ever added, and those that are kept, oldest first."""
        longest = max(self._array.by_worker(), key=lambda copy: copy[0])
        count = int(longest[0])
        return count, np.roll(longest[1:].reshape(self._rows.shape)[:count], -count, axis=0)

    def restore(self, count: int, rows: list[list[float]]) -> None:
        self._array.mine[0] = count - len(rows)
        for row in rows:
            self.append(*row)


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
