"""Python values as the JSON that the service takes."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec

from coawilda.data.values import MILLISECONDS_FROM
from coawilda.errors import InputError
from coawilda.events import Interaction, Item, ItemPatch

type Row = Item | ItemPatch | Interaction | Mapping[str, Any]


def to_fields(row: Row) -> dict[str, Any]:
    """A new dict, which the caller may change."""
    if not isinstance(row, Item | ItemPatch | Interaction):
        if not isinstance(row, Mapping):
            raise InputError(f"a row is an Item, an ItemPatch, an Interaction or a dict, not {row!r:.40}")
        return dict(row)
    fields: dict[str, Any] = msgspec.to_builtins(row, enc_hook=_plain)
    del fields["kind"]
    fields.pop("imported", None)  # the route says so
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


def to_item(fields: dict[str, Any]) -> Item:
    """An item as the service describes it, in the form that `add_items` takes."""
    metadata = None if fields["metadata"] is None else to_json(fields["metadata"]).decode()
    return msgspec.convert(fields | {"metadata": metadata, "attributes": fields["attributes"] or None}, Item)


def _plain(value: Any) -> object:
    """What data frames hand out in place of Python's own types."""
    if isinstance(value, datetime):
        return value.isoformat()
    if hasattr(value, "dtype"):
        return str(value) if value.dtype.kind == "M" else value.tolist()
    raise TypeError(f"a value of type {type(value).__name__}")


_encoder = msgspec.json.Encoder(enc_hook=_plain)
