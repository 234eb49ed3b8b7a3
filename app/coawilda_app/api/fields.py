"""The kinds of value that requests hold: each one's check and its OpenAPI schema."""

import json
import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from coawilda.data.values import to_id, to_seconds
from coawilda_app.api import limits

_SECONDS_AHEAD = limits.DAYS_AHEAD * 86_400


def _not_far_ahead(value: object) -> float:
    seconds = to_seconds(value)
    if seconds > time.time() + _SECONDS_AHEAD:
        raise ValueError(f"{value!r:.40} is more than {limits.DAYS_AHEAD} days in the future")
    return seconds


def _to_json_text(value: object) -> str:
    if not isinstance(value, dict):
        raise ValueError("this must be an object")
    if not _nests_within(value, limits.METADATA_DEPTH):
        raise ValueError(f"this nests deeper than {limits.METADATA_DEPTH} levels")
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        size = len(text.encode())
    except ValueError:
        raise ValueError("this holds NaN, an infinite number or text that is not valid Unicode") from None
    if size > limits.METADATA_BYTES:
        raise ValueError(f"this is larger than {limits.METADATA_BYTES:,} bytes")
    return text


def _nests_within(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    children = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_nests_within(child, depth - 1) for child in children)


ID_TEXT_SCHEMA = {"type": "string", "minLength": 1, "maxLength": limits.ID_LENGTH}
_TIME_SCHEMA = WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]})

Id = Annotated[
    str,
    Field(max_length=limits.ID_LENGTH),
    BeforeValidator(to_id),
    WithJsonSchema({"anyOf": [ID_TEXT_SCHEMA, {"type": "integer"}]}),
]
Ids = Annotated[list[Id], Field(max_length=limits.LISTED_IDS)]
Categories = Annotated[list[Id], Field(max_length=limits.CATEGORIES)]
CategoryTuple = Annotated[Categories, AfterValidator(tuple)]  # as events hold them
Title = Annotated[str, Field(max_length=limits.TITLE_LENGTH)]
Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH)]
TypeName = Annotated[str, Field(min_length=1, max_length=limits.TYPE_LENGTH)]
Time = Annotated[float, PlainValidator(to_seconds), _TIME_SCHEMA]
Timestamp = Annotated[float, PlainValidator(_not_far_ahead), _TIME_SCHEMA]
Metadata = Annotated[str, PlainValidator(_to_json_text), WithJsonSchema({"type": "object"})]
Position = Annotated[
    int, Field(ge=0, lt=2**63, description="Wait until the write that returned this `position` has been applied.")
]
