"""Answers are msgspec structs, which give both the JSON and its schema."""

from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

from coawilda_app.pacing import Pacer

JSON_HEADERS = {"content-type": "application/json", "cache-control": "no-store"}
SCHEMA_REFERENCE = "#/components/schemas/{name}"
_ENTRIES_A_STEP = 32
_PART_BYTES = 2**16

DOCUMENTED: dict[str, type] = {}  # the structs that the OpenAPI document refers to

encode = msgspec.json.Encoder().encode


async def encode_in_parts(answer: msgspec.Struct) -> list[bytes]:
    """An answer's JSON. A list with metadata can reach 64 MB, which would stall other requests if encoded at once.

    The long list of an answer is always its first field.
    """
    name = answer.__struct_fields__[0]
    entries = getattr(answer, name)
    if type(entries) is not list or len(entries) <= _ENTRIES_A_STEP:
        return [encode(answer)]
    start, bracket, end = encode(msgspec.structs.replace(answer, **{name: []})).partition(b"[")
    parts, pacer = [start + bracket], Pacer()
    for first in range(0, len(entries), _ENTRIES_A_STEP):
        await pacer.pause()
        if len(parts[-1]) > _PART_BYTES:
            parts.append(b"")
        parts[-1] += (b"," if first else b"") + encode(entries[first : first + _ENTRIES_A_STEP])[1:-1]
    parts[-1] += end
    return parts


class Json(Response):
    def __init__(self, answer: object, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(encode(answer), status, {**JSON_HEADERS, **(headers or {})})


def documented(answer: type, status: int = 200, description: str = "Success") -> dict[int | str, dict[str, Any]]:
    """An OpenAPI `responses` table for this kind of answer."""
    DOCUMENTED[answer.__name__] = answer
    schema = {"$ref": SCHEMA_REFERENCE.format(name=answer.__name__)}
    return {str(status): {"description": description, "content": {"application/json": {"schema": schema}}}}
