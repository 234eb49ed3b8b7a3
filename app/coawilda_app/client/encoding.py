"""Python values as the JSON and the paths that the service takes."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeAlias
from urllib.parse import quote

import msgspec

from coawilda.data.values import MILLISECONDS_FROM, to_id
from coawilda.errors import InputError
from coawilda.events import Interaction, Item

Row: TypeAlias = Item | Interaction | Mapping[str, Any]


def to_fields(row: Row) -> dict[str, Any]:
    """A new dict, which the caller may change."""
    if not isinstance(row, Item | Interaction):
        if not isinstance(row, Mapping):
            raise InputError(f"a row is an Item, an Interaction or a dict, not {row!r:.40}")
        return dict(row)
    fields: dict[str, Any] = msgspec.to_builtins(row, enc_hook=_plain)
    del fields["kind"]
    if isinstance(fields.get("metadata"), str):
        fields["metadata"] = json.loads(fields["metadata"])
    for name in ("timestamp", "expires_at"):
        # The service takes a number this large for milliseconds: "expires in 9999" would become 1978.
        if isinstance(seconds := fields.get(name), float | int) and MILLISECONDS_FROM <= seconds < 2.6e11:
            fields[name] = seconds * 1000
    return fields


def to_json(value: object) -> bytes:
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot be sent as JSON: {error}") from None


def to_segment(an_id: str | int) -> str:
    """An id as one step of a path. Dots are escaped too, since `.` and `..` would be taken for directions."""
    return quote(to_id(an_id), safe="").replace(".", "%2E")


def _plain(value: Any) -> object:
    """What data frames hand out in place of Python's own types."""
    if isinstance(value, datetime):
        return value.isoformat()
    if hasattr(value, "dtype"):
        return str(value) if value.dtype.kind == "M" else value.tolist()
    raise TypeError(f"a value of type {type(value).__name__}")


_encoder = msgspec.json.Encoder(enc_hook=_plain)
