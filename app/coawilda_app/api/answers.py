"""Answers are msgspec structs, which give both the JSON and its schema."""

from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.responses import Response

JSON_HEADERS = {"content-type": "application/json", "cache-control": "no-store"}
SCHEMA_REFERENCE = "#/components/schemas/{name}"

DOCUMENTED: dict[str, type] = {}  # the structs that the OpenAPI document refers to

encode = msgspec.json.Encoder().encode


class Json(Response):
    def __init__(self, answer: object, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(encode(answer), status, {**JSON_HEADERS, **(headers or {})})


def documented(answer: type, status: int = 200, description: str = "Success") -> dict[int | str, dict[str, Any]]:
    """An OpenAPI `responses` table for this kind of answer."""
    DOCUMENTED[answer.__name__] = answer
    schema = {"$ref": SCHEMA_REFERENCE.format(name=answer.__name__)}
    return {str(status): {"description": description, "content": {"application/json": {"schema": schema}}}}
