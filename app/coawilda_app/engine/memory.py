"""Gives back the memory that the service no longer uses."""

import ctypes
import gc
import sys

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_YOUNG_OBJECTS = 5000


def collect_rarely() -> None:
    """Requests in flight hold more objects than Python's own threshold, though few of them ever need collecting."""
    gc.set_threshold(_YOUNG_OBJECTS)


def collect_and_freeze() -> None:
    """Free replaced models and stand-ins. The rest is then exempt from collections, which would stall reads."""
    gc.unfreeze()
    freeze_survivors()


def freeze_survivors() -> None:
    """Exempt from collections what was made since the last freeze and is in use. It is still freed when dropped."""
    gc.collect()
    gc.freeze()


def trim_heap() -> None:
    """glibc keeps what was freed between blocks in use, such as a snapshot's buffers, in a heap for each thread."""
    if _malloc_trim:
        _malloc_trim(ctypes.c_size_t(0))
