"""Turns a request's bytes into checked values, or into an error that names each bad one."""

import asyncio
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, get_origin, get_type_hints
from urllib.parse import parse_qs, unquote_to_bytes

from pydantic import TypeAdapter, ValidationError

from coawilda.events import Event
from coawilda_app.api import limits
from coawilda_app.api.errors import ApiError, details_of, invalid
from coawilda_app.detail import Detail

_ROWS_A_TURN = 250  # between turns of the event loop, so that reads do not wait for a large batch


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
            raise invalid(*_details(error)) from None


class Body:
    """A JSON object, whatever the content type says."""

    def __init__(self, shape: Any, **examples: object) -> None:
        self.adapter: TypeAdapter[Any] = TypeAdapter(shape)
        self.examples = examples
        self._validate = self.adapter.validator.validate_python

    async def parse(self, body: bytes) -> Any:
        try:
            return await self._check(_decode(body))
        except RecursionError:
            raise invalid(Detail(None, None, "the body nests too deeply")) from None

    async def _check(self, content: object) -> Any:
        try:
            return self._validate(content, strict=True)
        except ValidationError as error:
            raise invalid(*_details(error)) from None


class Rows(Body):
    """One JSON object or an array of them, each of which becomes an event."""

    def __init__(self, row: Any, event: Callable[..., Event], **examples: object) -> None:
        super().__init__(list[row], **examples)
        self._event = event

    async def _check(self, content: object) -> list[Event]:
        rows = content if isinstance(content, list) else [content]
        if len(rows) > limits.ROWS:
            raise ApiError(413, f"a request holds at most {limits.ROWS:,} rows, and this one has {len(rows):,}")
        events: list[Event] = []
        faults: list[Detail] = []
        for start in range(0, len(rows), _ROWS_A_TURN):
            if start:
                await asyncio.sleep(0)
            try:
                checked = self._validate(rows[start : start + _ROWS_A_TURN], strict=True)
            except ValidationError as error:
                faults += _details(error, first_row=start)
            else:
                events += [self._event(**(_without_nulls(row) if None in row.values() else row)) for row in checked]
        if faults:
            raise invalid(*faults[: limits.ERROR_DETAILS])
        return events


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


def _decode(body: bytes) -> object:
    try:
        # Faster decoders stop at NaN or a lone surrogate, where this one lets us name the row and field.
        return json.loads(body)
    except ValueError as error:
        raise ApiError(400, f"the body is not JSON: {error}") from None


def _details(error: ValidationError, first_row: int = 0) -> list[Detail]:
    return details_of(error.errors(include_url=False, include_context=False, include_input=False), first_row)
