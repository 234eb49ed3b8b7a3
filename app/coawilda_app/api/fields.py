"""The kinds of value that requests hold: each one's check and its OpenAPI schema."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, GetPydanticSchema, PlainValidator, ValidationInfo, WithJsonSchema
from pydantic_core import core_schema

from coawilda.config import Config
from coawilda.data.attributes import check_listed, to_attribute_patch, to_attributes
from coawilda.data.values import to_seconds
from coawilda_app.api import limits

JSON_IN_QUERY = sentinel("JSON_IN_QUERY")  # marks a field that a query string holds as JSON


def _id_schema(*_: object) -> core_schema.CoreSchema:
    """An id that is already text passes with no call into Python, which matters in a large batch."""
    text = core_schema.str_schema(min_length=1, max_length=limits.ID_LENGTH, strict=True)
    digits = core_schema.no_info_after_validator_function(str, core_schema.int_schema(strict=True))
    return core_schema.union_schema(
        [text, core_schema.chain_schema([digits, text])],
        mode="left_to_right",
        custom_error_type="id",
        custom_error_message=f"an id is an integer, or 1 to {limits.ID_LENGTH:,} characters of valid Unicode",
    )


def _on_the_scale(rating: float, info: ValidationInfo[Config]) -> float:
    low, high = info.context.rating_scale
    if not low <= rating <= high:
        raise ValueError(f"{rating:g} is outside the scale, {low:g} to {high:g}; the `rating_scale` setting changes it")
    return rating


def _to_json_text(value: object) -> str:
    if not isinstance(value, dict):
        raise ValueError("this must be an object")
    too_deep = ValueError(f"this nests deeper than {limits.METADATA_DEPTH} levels")
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        size = len(text.encode())
    except ValueError:
        raise ValueError("this holds NaN, an infinite number or text that is not valid Unicode") from None
    except RecursionError:
        raise too_deep from None
    if size > limits.METADATA_BYTES:
        raise ValueError(f"this is larger than {limits.METADATA_BYTES:,} bytes")
    if text.count("{") + text.count("[") > limits.METADATA_DEPTH and _depth(value) > limits.METADATA_DEPTH:
        raise too_deep
    return text


def _depth(value: dict[str, Any]) -> int:
    level: list[Any] = [value]
    depth = 0
    while level:
        children = (parent.values() if type(parent) is dict else parent for parent in level)
        level = [child for siblings in children for child in siblings if type(child) in (dict, list)]
        depth += 1
    return depth


def _attributes_by(convert: Callable[[object], object]) -> PlainValidator:
    def validate(given: object) -> object:
        check_listed(given)
        return convert(given)

    return PlainValidator(validate)


def _list_of_objects(**fields: object) -> WithJsonSchema:
    return WithJsonSchema({"type": "array", "items": {"type": "object", "properties": fields, "required": [*fields]}})


ID_TEXT_SCHEMA = {"type": "string", "minLength": 1, "maxLength": limits.ID_LENGTH}
_ID_SCHEMA = {"anyOf": [ID_TEXT_SCHEMA, {"type": "integer"}]}
_ATTRIBUTE_TYPES = [{"type": kind} for kind in ("number", "string", "boolean", "null")]
_ATTRIBUTES_SCHEMA = {
    "type": "object",
    "additionalProperties": {"anyOf": [*_ATTRIBUTE_TYPES, {"type": "array", "items": {"type": "string"}}]},
}

Id = Annotated[str, GetPydanticSchema(_id_schema), WithJsonSchema(_ID_SCHEMA)]
Ids = Annotated[list[Id], Field(max_length=limits.LISTED_IDS)]
Categories = Annotated[list[Id], Field(max_length=limits.CATEGORIES)]
CategoryTuple = Annotated[Categories, AfterValidator(tuple)]  # as events hold them
Title = Annotated[str, Field(max_length=limits.TITLE_LENGTH)]
Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH)]
TypeName = Annotated[str, Field(min_length=1, max_length=limits.TYPE_LENGTH)]
TypeNames = Annotated[list[TypeName], Field(max_length=limits.CATEGORIES)]
Time = Annotated[float, PlainValidator(to_seconds), WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]})]
Metadata = Annotated[str, PlainValidator(_to_json_text), WithJsonSchema({"type": "object"})]
Attributes = Annotated[Any, _attributes_by(to_attributes), WithJsonSchema(_ATTRIBUTES_SCHEMA)]
AttributeChanges = Annotated[Any, _attributes_by(to_attribute_patch), WithJsonSchema(_ATTRIBUTES_SCHEMA)]
ShownIds = Annotated[list[Id], Field(min_length=1, max_length=limits.LIST_LENGTH), AfterValidator(tuple)]
Rating = Annotated[float, AfterValidator(_on_the_scale)]
Money = Annotated[float, Field(ge=-limits.MONEY, le=limits.MONEY)]
_ShortText = Annotated[str, Field(max_length=limits.CONTEXT_LENGTH)]
Context = Annotated[dict[_ShortText, _ShortText], Field(max_length=limits.CONTEXT_KEYS)]
Cursor = Annotated[
    Annotated[str, Field(max_length=limits.HEAD_BYTES)] | None,
    Field(description="From the page before, to get the next one."),
]

# The library checks these, and names what is wrong, so here they only have a schema.
_FILTER_SCHEMA = {"type": "object", "examples": [{"price": {"$lte": 20}}]}
Filter = Annotated[Any, WithJsonSchema(_FILTER_SCHEMA), JSON_IN_QUERY]
Boosts = Annotated[Any, _list_of_objects(filter=_FILTER_SCHEMA, factor={"type": "number"}), JSON_IN_QUERY]
Pins = Annotated[Any, _list_of_objects(item_id=_ID_SCHEMA, position={"type": "integer", "minimum": 1}), JSON_IN_QUERY]

Position = Annotated[
    int, Field(ge=0, lt=2**63, description="Wait until the write that returned this `position` has been applied.")
]
