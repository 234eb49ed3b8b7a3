"""Saves a recommender from a forked child, whose copy-on-write memory stays as it was while the parent goes on."""

import gc
import os
import select
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn
lazy import fcntl  # Windows lacks it

from coawilda.kernels.blocks import scratch_left_out_of_forks
from coawilda_app.store.base import CHUNK_BYTES

# Windows has no fork, and macOS's system libraries do not survive one.
CAN_FORK = sys.platform == "linux"

_PIPE_BYTES = 1 << 20
_SILENCE_SECONDS = 10  # shorter than a lease in Redis lasts
_FIRST_FREE_DESCRIPTOR = 3


class SnapshotProcessError(Exception):
    """The child could not start, failed, was killed or hung."""


class SnapshotProcess:
    """A child that runs `save` on a pipe. Create it at the moment to be saved, and close it in any case."""

    def __init__(self, save: Callable[[BinaryIO], None]) -> None:
        self._pipe, child_end = os.pipe()
        try:
            with suppress(OSError):  # a larger pipe takes fewer reads, each of which needs the GIL
                fcntl.fcntl(child_end, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            with warnings.catch_warnings(), scratch_left_out_of_forks():
                # Python warns that a lock held by another thread would hang the child. `copy_to` notices that.
                warnings.simplefilter("ignore", DeprecationWarning)
                self._pid = os.fork()
                if self._pid == 0:
                    _run_child(save, child_end)
        except OSError as error:
            os.close(self._pipe)
            raise SnapshotProcessError(f"cannot fork: {error}") from None
        finally:
            os.close(child_end)

    def copy_to(self, file: BinaryIO) -> None:
        """Blocks until the child has written everything and ended."""
        readable = select.poll()
        readable.register(self._pipe, select.POLLIN)
        chunk, filled = memoryview(bytearray(CHUNK_BYTES)), 0
        while readable.poll(_SILENCE_SECONDS * 1000):
            filled += (count := os.readv(self._pipe, [chunk[filled:]]))
            if not count and (code := self._wait()):
                raise SnapshotProcessError(f"the child process ended with code {code}")
            if not count or filled == CHUNK_BYTES:
                file.write(chunk[:filled])
                filled = 0
            if not count:
                return
        raise SnapshotProcessError(f"the child process wrote nothing for {_SILENCE_SECONDS} s")

    def close(self) -> None:
        os.close(self._pipe)
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            self._wait()

    def _wait(self) -> int:
        pid, self._pid = self._pid, 0
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _run_child(save: Callable[[BinaryIO], None], pipe: int) -> NoReturn:
    """If the parent dies, the next write to the pipe fails and ends the child."""
    code = 1
    try:
        gc.disable()  # a collection would copy every page that holds an object, and could close the parent's store
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGTERM, signal.SIGINT):  # sent to the whole group, they ask the parent to finish
            signal.signal(number, signal.SIG_IGN)
        # The parent's port, connections and locks must not outlive it here.
        os.closerange(_FIRST_FREE_DESCRIPTOR, pipe)
        os.closerange(pipe + 1, os.sysconf("SC_OPEN_MAX"))
        os.nice(5)
        with suppress(OSError):  # if memory runs out, the kernel should kill this process rather than the service
            Path("/proc/self/oom_score_adj").write_text("1000")
        with os.fdopen(pipe, "wb", _PIPE_BYTES) as file:
            save(file)
        code = 0
    finally:
        os._exit(code)
