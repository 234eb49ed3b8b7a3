"""Blocks of address space, in which an array can grow without being copied."""

import ctypes
import mmap
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary
lazy import resource

import numpy as np
from numpy.typing import NDArray

_SMALLEST_ARRAY = 1 << 20  # in bytes; the dozen smaller ones that grow at one item are copied in a few milliseconds
_HUGE_PAGE = 2 << 20
_SMALLEST_BLOCK = 2 << 30
_COLLAPSE = 25  # MADV_COLLAPSE, of Linux 6.1, which Python does not name


class _Block(mmap.mmap):
    """Its own class tells it from a file that a user has mapped."""

    is_scratch = False
    used = 0  # bytes

    def array(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        array: NDArray[Any] = np.ndarray(shape, dtype, self)
        self.used = array.nbytes
        return array


_blocks: WeakValueDictionary[int, _Block] = WeakValueDictionary()


def new_block(size: int) -> _Block | None:
    """Zeros, with room for an array of `size` bytes to grow in. None if such an array is better copied."""
    if not (_is_address_space_free() and _SMALLEST_ARRAY <= size <= _memory()):
        return None
    try:
        # With a reserve, Linux would refuse to map, or to fork with, more than all its memory.
        block = _Block(-1, max(_SMALLEST_BLOCK, 8 * size), flags=mmap.MAP_PRIVATE | mmap.MAP_NORESERVE)
    except OSError:
        return None
    with suppress(OSError):  # as NumPy asks for its own large arrays; they also make a fork quicker
        block.madvise(mmap.MADV_HUGEPAGE, 0 if size >= _HUGE_PAGE else _HUGE_PAGE)
    _blocks[id(block)] = block
    return block


def block_of(array: NDArray[Any]) -> _Block | None:
    """The block that `array` was made on. A slice of such an array has none, since the rest of it is in use."""
    return array.base if isinstance(array.base, _Block) else None


def mark_as_scratch(array: NDArray[Any]) -> None:
    if (block := block_of(array)) is not None:
        block.is_scratch = True


@contextmanager
def scratch_left_out_of_forks() -> Iterator[None]:
    """A child that is forked in this context may save a recommender, but would crash if it made a list.

    Lists write all over their scratch space, so after a plain fork the parent would at once copy it, page by page.
    """
    blocks = [block for block in _all_blocks() if block.is_scratch]
    try:
        for block in blocks:
            with suppress(OSError):
                block.madvise(mmap.MADV_DONTFORK)
        yield
    finally:
        for block in blocks:
            with suppress(OSError):
                block.madvise(mmap.MADV_DOFORK)


def rejoin_huge_pages() -> None:
    """A write during a fork splits its huge page for good, which slows lists by a tenth, and the next fork by more."""
    for block in _all_blocks():
        # Through ctypes, which lets go of the GIL, and page by page, since a call holds up the process's page faults.
        start, madvise = ctypes.addressof(ctypes.c_char.from_buffer(block)), ctypes.CDLL(None).madvise
        for page in range(start + -start % _HUGE_PAGE, start + block.used, _HUGE_PAGE):
            began = time.thread_time()
            madvise(ctypes.c_void_p(page), ctypes.c_size_t(_HUGE_PAGE), _COLLAPSE)  # an older kernel just refuses
            time.sleep(3 * (time.thread_time() - began))  # at full pace it would slow requests


def _all_blocks() -> list[_Block]:
    """Another thread may be adding one."""
    return [block for reference in _blocks.valuerefs() if (block := reference()) is not None]


@cache
def _memory() -> int:
    """An array that is larger could never be filled, and should fail at once, as NumPy's own would."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@cache
def _is_address_space_free() -> bool:
    """Elsewhere than on Linux, and under these two limits, untouched pages can count as memory."""
    if sys.platform != "linux":
        return False

    policy = Path("/proc/sys/vm/overcommit_memory")
    is_strict = policy.exists() and policy.read_text().strip() == "2"
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return not is_strict and all(limit == resource.RLIM_INFINITY for limit in limits)
