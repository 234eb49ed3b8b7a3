"""Figures that one worker writes and any worker reads. They outlive a worker, but not the service."""

import mmap
import os
from pathlib import Path

import msgspec
import numpy as np

from coawilda.kernels.arrays import Doubles


class Scratch(msgspec.Struct, frozen=True):
    """The folder that the workers share, if there are several, and which of them this is."""

    folder: Path | None = None
    worker: int = 0


class SharedArray:
    """One array of floats per worker. Only its owner writes to it, so no lock is needed."""

    def __init__(self, scratch: Scratch, name: str, length: int) -> None:
        self._folder = scratch.folder
        self._name = name
        size = 8 * length
        if self._folder is None:
            memory = mmap.mmap(-1, size)
        else:
            path = self._folder / f"{name}.{scratch.worker}.f64"
            if not path.exists():
                publish(path, bytes(size))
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


def publish(path: Path, content: bytes) -> None:
    """Writes a file so that no reader sees part of it."""
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
