"""A cursor is the rows served so far, so later pages never repeat them however the model moves."""

import base64
import zlib

import numpy as np

from coawilda.errors import InputError
from coawilda.kernels.arrays import Rows

DEEPEST = 2000  # items, over all pages


def to_cursor(rows: Rows) -> str:
    packed = rows.tobytes()
    return base64.urlsafe_b64encode(packed + zlib.crc32(packed).to_bytes(4)).rstrip(b"=").decode()


def from_cursor(cursor: str, item_rows: int) -> Rows:
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
        rows = np.frombuffer(raw[:-4], np.int32)
    except ValueError:
        raise InputError("cursor: not one that a list gave") from None
    if raw[-4:] != zlib.crc32(raw[:-4]).to_bytes(4):
        raise InputError("cursor: not one that a list gave")
    return rows[(rows >= 0) & (rows < item_rows)]
