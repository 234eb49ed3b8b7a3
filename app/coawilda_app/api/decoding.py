"""A body's bytes as JSON values. A large body is decoded a few rows at a time, so that other requests run between."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import msgspec

from coawilda_app.api import limits
from coawilda_app.api.array_rows import array_rows
from coawilda_app.api.errors import ApiError

_GROUP_ROWS = 250
_GROUP_BYTES = 2**15
_DECODED_AT_ONCE_BYTES = 2**18
_LENIENT_BYTES = 2**20
_SKIPPED_AT_ONCE_BYTES = 2**21

type Text = bytes | memoryview

_ARRAY = re.compile(rb"\s*\[")
_NEXT_OBJECT = re.compile(rb"\}[ \t\r]*\n\s*\{")  # never within one JSON document, which would need a comma here
_LINE = re.compile(rb"\S.*")

# An array's first rows, not yet decoded. A list would take all of them, and a body can hold 16 million.
_first_rows = msgspec.json.Decoder(
    msgspec.defstruct("Rows", [(f"row{n}", msgspec.Raw, None) for n in range(limits.ROWS + 1)], array_like=True)
)


def decode(text: Text, name: str = "the body") -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        return _decode_leniently(text, name, error)


def row_groups(body: Text) -> Iterator[list[Any]]:
    """The rows of an array, of JSON Lines or of a single object, in groups that are each quick to handle."""
    if not (opening := _ARRAY.match(body)):
        if _NEXT_OBJECT.search(body):
            return _grouped(line[0] for line in _LINE.finditer(body))
    elif len(body) > _SKIPPED_AT_ONCE_BYTES:
        return _grouped(array_rows(memoryview(body), opening.end()))
    elif len(body) > _DECODED_AT_ONCE_BYTES:
        try:
            return _grouped(takewhile(bool, msgspec.structs.astuple(_first_rows.decode(body))))
        except (ValueError, RecursionError) as error:
            return _sliced(_decode_leniently(body, "the body", error))
    content = decode(body)
    return _sliced(content if isinstance(content, list) else [content])


def _decode_leniently(text: Text | msgspec.Raw, name: str, error: Exception) -> Any:
    """msgspec stops at NaN or half a surrogate pair. Python's slower decoder reads on, so we can name the field."""
    try:
        if len(text) > _LENIENT_BYTES:
            raise error
        return json.loads(bytes(text))
    except ValueError as fault:
        raise ApiError(400, f"{name} is not JSON: {fault}") from None
    except RecursionError:
        raise ApiError(422, f"{name} nests too deeply") from None


def _grouped(rows: Iterable[Text | msgspec.Raw]) -> Iterator[list[Any]]:
    group: list[Any] = []
    size = 0
    for number, row in enumerate(rows):
        if number == limits.ROWS:
            raise _too_many_rows()
        try:
            group.append(msgspec.json.decode(row))
        except (ValueError, RecursionError) as error:
            group.append(_decode_leniently(row, f"row {number}", error))
        size += len(row)
        if size >= _GROUP_BYTES or len(group) == _GROUP_ROWS:
            yield group
            group, size = [], 0
    yield group


def _sliced(rows: list[Any]) -> Iterator[list[Any]]:
    if len(rows) > limits.ROWS:
        raise _too_many_rows()
    return (rows[start : start + _GROUP_ROWS] for start in range(0, len(rows), _GROUP_ROWS))


def _too_many_rows() -> ApiError:
    return ApiError(413, f"a request holds at most {limits.ROWS:,} rows; send smaller batches")
