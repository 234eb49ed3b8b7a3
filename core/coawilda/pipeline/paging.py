"""A cursor holds the keys of the items served so far, so later pages never repeat them however the model moves."""

import base64
import zlib

import numpy as np

from coawilda.errors import InputError
from coawilda.kernels.arrays import Array

DEEPEST = 2000  # items, over all pages


def to_cursor(keys: Array) -> str:
    packed = keys.tobytes()
    return base64.urlsafe_b64encode(packed + zlib.crc32(packed).to_bytes(4)).rstrip(b"=").decode()


def from_cursor(cursor: str) -> Array:
    """The keys, sorted."""
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
        keys = np.frombuffer(raw[:-4], np.uint32)
    except ValueError, TypeError:
        raise InputError("cursor: not one that a list gave") from None
    if raw[-4:] != zlib.crc32(raw[:-4]).to_bytes(4):
        raise InputError("cursor: not one that a list gave")
    return np.sort(keys)
