"""Turns a request's bytes into checked values, or into an error that names each bad one."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, get_origin, get_type_hints
from urllib.parse import parse_qs, unquote_to_bytes

from pydantic import TypeAdapter, ValidationError

from coawilda.events import Event
from coawilda_app.api import limits
from coawilda_app.api.errors import ApiError, Detail, from_pydantic, invalid


class Query:
    """A query string. Fields that are lists may be repeated."""

    def __init__(self, shape: type) -> None:
        self.adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(shape)
        self._lists = {name for name, kind in get_type_hints(shape).items() if get_origin(kind) is list}
        # A site sends the same few query strings again and again. Callers must not change what they get.
        self.parse: Callable[[bytes], dict[str, Any]] = lru_cache(maxsize=32)(self._parse)

    def _parse(self, query: bytes) -> dict[str, Any]:
        # Bytes that are not UTF-8 become lone surrogates, which each field refuses by name.
        fields = parse_qs(query.decode(errors="surrogateescape"), keep_blank_values=True, errors="surrogateescape")
        given = {name: values if name in self._lists or values[1:] else values[0] for name, values in fields.items()}
        try:
            return self.adapter.validate_python(given)
        except ValidationError as error:
            raise _refusal(error) from None


class Body:
    """A JSON object, whatever the content type says."""

    def __init__(self, shape: Any, **examples: object) -> None:
        self.adapter: TypeAdapter[Any] = TypeAdapter(shape)
        self.examples = examples
        self._validate = self.adapter.validator.validate_python

    def parse(self, body: bytes) -> Any:
        try:
            # Faster decoders stop at NaN or a lone surrogate, where this one lets us name the row and field.
            return self._check(json.loads(body))
        except ValidationError as error:
            raise _refusal(error) from None
        except ValueError as error:
            raise ApiError(400, f"the body is not JSON: {error}") from None
        except RecursionError:
            raise invalid(Detail(None, None, "the body nests too deeply")) from None

    def _check(self, content: object) -> Any:
        return self._validate(content, strict=True)


class Rows(Body):
    """One JSON object or an array of them, each of which becomes an event."""

    def __init__(self, row: Any, event: Callable[..., Event], **examples: object) -> None:
        super().__init__(list[row], **examples)
        self._event = event

    def _check(self, content: object) -> Any:
        rows = content if isinstance(content, list) else [content]
        if len(rows) > limits.ROWS:
            raise ApiError(413, f"a request holds at most {limits.ROWS:,} rows, and this one has {len(rows):,}")
        event = self._event
        return [event(**(_without_nulls(row) if None in row.values() else row)) for row in super()._check(rows)]


def path_id(name: str, encoded: bytes) -> str:
    try:
        text = (unquote_to_bytes(encoded) if b"%" in encoded else encoded).decode()
    except UnicodeDecodeError:
        raise invalid(Detail(None, name, "an id in a path must be percent-encoded UTF-8")) from None
    if not 0 < len(text) <= limits.ID_LENGTH:
        raise invalid(Detail(None, name, f"an id has 1 to {limits.ID_LENGTH:,} characters"))
    return text


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _refusal(error: ValidationError) -> ApiError:
    return from_pydantic(error.errors(include_url=False, include_context=False, include_input=False))
