"""Finds the rows of a JSON array a window at a time. Even skipping 32 MB at once would hold up other requests."""

from collections.abc import Iterator

import numpy as np

from coawilda_app.api.errors import ApiError

_WINDOW_BYTES = 2**16
_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[{")], _DEPTH_CHANGES[list(b"]}")] = 1, -1


def array_rows(body: memoryview, start: int) -> Iterator[memoryview]:
    """The text of each row, which is not checked, and `start` is just past the opening bracket.

    >>> [bytes(row) for row in array_rows(memoryview(b'[{"a": [1, 2]},"],"] '), 1)]
    [b'{"a": [1, 2]}', b'"],"']
    """
    first = start
    for end in _row_ends(body, start):
        is_last = body[end] != ord(",")
        if is_last and (body[end] != ord("]") or bytes(body[end + 1 :]).strip()):
            raise ApiError(400, f"the body is not JSON: it does not end with its array (byte {end})")
        if not (is_last and start == first and not bytes(body[start:end]).strip()):
            yield body[start:end]
        if is_last:
            return
        start = end + 1
    raise ApiError(400, "the body is not JSON: its array is never closed")


def _row_ends(body: memoryview, start: int) -> Iterator[int]:
    """The places of the array's own commas, and of the bracket that closes it."""
    depth, is_quoted = 0, False
    while start < len(body):
        window = bytes(body[start : start + _WINDOW_BYTES])
        if b"\\" in window:
            window = window.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            window = window.removesuffix(b"\\") or window  # what it escapes is in the next window
        codes = np.frombuffer(window, np.uint8)
        quoted = np.logical_xor.accumulate(codes == ord('"')) ^ is_quoted
        depths = depth + np.cumsum(_DEPTH_CHANGES[codes] * ~quoted, dtype=np.int32)
        yield from (start + np.flatnonzero((depths < 0) | (depths == 0) & (codes == ord(",")) & ~quoted)).tolist()
        start, depth, is_quoted = start + len(window), depths.item(-1), quoted.item(-1)
