"""Turns a request's query and body into checked values, or into an error that names each bad one."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, get_origin, get_type_hints
from urllib.parse import parse_qs, unquote_to_bytes

import msgspec
from pydantic import TypeAdapter, ValidationError

from coawilda.config import Config
from coawilda.events import Event
from coawilda_app.api import limits
from coawilda_app.api.decoding import Text, decode, row_groups
from coawilda_app.api.errors import ApiError, details_of, invalid
from coawilda_app.api.fields import JSON_IN_QUERY
from coawilda_app.detail import Detail
from coawilda_app.pacing import Pacer


class Query:
    """The shape of a query string. An object is written as JSON, and a list as JSON or by repeating its name."""

    def __init__(self, shape: type) -> None:
        self.adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(shape)
        self._lists = {name for name, kind in get_type_hints(shape).items() if get_origin(kind) is list}
        hints = get_type_hints(shape, include_extras=True)
        self.json_fields = {name for name, kind in hints.items() if JSON_IN_QUERY in getattr(kind, "__metadata__", ())}
        # A site sends the same few query strings again and again. Callers must not change what they get.
        self.parse: Callable[[bytes], dict[str, Any]] = lru_cache(maxsize=64)(self._parse)

    def _parse(self, query: bytes) -> dict[str, Any]:
        if query.count(b"&") >= limits.QUERY_FIELDS:
            raise ApiError(413, f"a query string holds at most {limits.QUERY_FIELDS:,} fields")
        # Bytes that are not UTF-8 become lone surrogates, which each field refuses by name.
        fields = parse_qs(query.decode(errors="surrogateescape"), keep_blank_values=True, errors="surrogateescape")
        try:
            return self.adapter.validate_python({name: self._value(name, texts) for name, texts in fields.items()})
        except ValidationError as error:
            raise invalid(*_details(error)) from None

    def _value(self, name: str, texts: list[str]) -> object:
        if name in self.json_fields:
            if texts[1:]:
                raise invalid(Detail(None, name, "give this once"))
            try:
                return msgspec.json.decode(texts[0])
            except (ValueError, RecursionError) as error:
                raise invalid(Detail(None, name, f"in a query string, this is written as JSON: {error}")) from None
        if texts[1:]:
            return texts
        if name not in self._lists:
            return texts[0]
        with suppress(ValueError):
            return msgspec.json.decode(texts[0], type=list[str | int])
        return texts


class Body:
    """The shape of a body that is one JSON object, whatever its content type says."""

    def __init__(self, shape: Any, **examples: object) -> None:
        self.adapter: TypeAdapter[Any] = TypeAdapter(shape)
        self.examples = examples
        self._validate = self.adapter.validator.validate_python

    async def parse(self, body: Text, config: Config, user_id: str | None = None) -> Any:
        """`user_id` is that of the caller's token."""
        try:
            return self._validate(self._decode(body), strict=True, context=config)
        except ValidationError as error:
            raise invalid(*_details(error)) from None

    def _decode(self, body: Text) -> object:
        return decode(body)


class Options(Body):
    """The shape of a body in which null is the same as leaving a field out."""

    def _decode(self, body: Text) -> object:
        content = decode(body)
        return without_nulls(content) if isinstance(content, dict) else content


class FieldError(ValueError):
    """A field that is valid alone, but not together with the rest of its row."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Rows(Body):
    """The shape of a body that is one object, an array of them or JSON Lines. Each row becomes an event."""

    def __init__(self, row: Any, to_event: Callable[[dict[str, Any]], Event], **examples: object) -> None:
        super().__init__(list[row], **examples)
        self._to_event = to_event

    async def parse(self, body: Text, config: Config, user_id: str | None = None) -> list[Event]:
        """Rows that name no user get `user_id`, if there is one."""
        events: list[Event] = []
        faults: list[Detail] = []
        pacer, first_row = Pacer(), 0
        for group in row_groups(body):
            await pacer.pause()
            rows = group if user_id is None else [_for_user(row, user_id) for row in group]
            try:
                events += self._events(rows, config)
            except ValueError:
                for number, row in enumerate(rows, first_row):
                    if len(faults) < limits.ERROR_DETAILS:
                        faults += self.check(row, number, config)[1]
                        await pacer.pause()
            first_row += len(rows)
        if faults:
            raise invalid(*faults[: limits.ERROR_DETAILS])
        return events

    def check(self, row: object, number: int, config: Config) -> tuple[list[Event], list[Detail]]:
        """One row's event, or else its faults."""
        try:
            return self._events([row], config), []
        except ValidationError as error:
            return [], _details(error, first_row=number)
        except FieldError as error:
            return [], [Detail(number, error.field, str(error))]

    def _events(self, rows: list[Any], config: Config) -> list[Event]:
        return list(map(self._to_event, self._validate(rows, strict=True, context=config)))


def path_id(name: str, encoded: bytes) -> str:
    try:
        text = (unquote_to_bytes(encoded) if b"%" in encoded else encoded).decode()
    except UnicodeDecodeError:
        raise invalid(Detail(None, name, "an id in a path must be percent-encoded UTF-8")) from None
    if len(text) > limits.ID_LENGTH:
        raise invalid(Detail(None, name, f"an id has 1 to {limits.ID_LENGTH:,} characters"))
    return text


def without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None} if None in row.values() else row


def _for_user(row: object, user_id: str) -> object:
    return {"user_id": user_id} | without_nulls(row) if isinstance(row, dict) else row


def _details(error: ValidationError, first_row: int = 0) -> list[Detail]:
    return details_of(error.errors(include_url=False, include_context=False, include_input=False), first_row)
