"""The one shape of every refusal."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from coawilda.errors import InputError
from coawilda_app.api import limits
from coawilda_app.detail import Detail
from coawilda_app.engine import Unavailable

logger = logging.getLogger(__name__)

# Status: the code that clients match on, and what it means.
CODES = {
    400: ("malformed", "The request is not HTTP, or its body is not JSON."),
    401: ("unauthorized", "The key or token is missing, wrong or expired."),
    403: ("forbidden", "The key or token does not allow this, or the calling page's origin is not allowed."),
    404: ("not_found", "There is no such route, item, user or scenario."),
    405: ("method_not_allowed", "The route does not take this method."),
    408: ("timeout", "The body stopped arriving. Nothing was applied."),
    413: ("too_large", "The request is past a limit on its size or its number of rows."),
    415: ("unsupported_encoding", "The body is packed with something other than gzip."),
    422: ("invalid", "A value cannot be used. Nothing was applied."),
    429: ("rate_limited", "The token's user has called too often. Try again after `Retry-After` seconds."),
    500: ("internal", "A fault in the service, which its log describes."),
    503: ("unavailable", "Try again after `Retry-After` seconds. A write may or may not have been stored."),
}


class Problem(Struct):
    code: str
    message: str
    details: list[Detail]


class ErrorAnswer(Struct):
    error: Problem


class ApiError(Exception):
    def __init__(
        self, status: int, message: str, details: Sequence[Detail] = (), headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        self.answer = ErrorAnswer(Problem(CODES[status][0], message, list(details)))


def invalid(*details: Detail) -> ApiError:
    others = f" (and {len(details) - 1:,} more)" if len(details) > 1 else ""
    return ApiError(422, f"{details[0]}{others}", details)


def unknown(kind: str) -> ApiError:
    return ApiError(404, f"there is no such {kind}, or it was deleted")


def details_of(errors: Sequence[Mapping[str, Any]], first_row: int = 0) -> list[Detail]:
    """pydantic's errors in our shape. A location that starts with a number is in that row."""
    return [_detail(error, first_row) for error in errors[: limits.ERROR_DETAILS]]


def from_exception(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case InputError():
            return invalid(Detail(None, None, str(error)))
        case Unavailable():
            return ApiError(503, str(error), headers={"retry-after": str(error.retry_after)})
    logger.error("A request failed", exc_info=error)
    return ApiError(500, "the service failed; its log has the cause")


_MESSAGES = {
    "extra_forbidden": "there is no such field",
    "missing": "this field is required",
    "dict_type": "this must be an object",
    "string_unicode": "text must be valid Unicode, without half of a surrogate pair",
}


def _detail(error: Mapping[str, Any], first_row: int) -> Detail:
    place = list(error["loc"])
    row = first_row + place.pop(0) if place and isinstance(place[0], int) else None
    message = _MESSAGES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return Detail(row, _field(place) or None, message)


def _field(place: Iterable[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:200]}" for step in place if step != "[key]")
    return "".join(steps).removeprefix(".")
