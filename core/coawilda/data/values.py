"""Ids and times as users write them, turned into the one form that events hold."""

from datetime import UTC, datetime
from numbers import Integral, Real

from coawilda.errors import InputError

EARLIEST_TIME = -62135596800.0  # the year 1
LATEST_TIME = 253402300799.0  # the year 9999

# As seconds this would be the year 5138; as milliseconds it is 1973.
MILLISECONDS_FROM = 1e11


def to_text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"text must be a string, not {value!r:.40}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InputError("text and ids must be valid Unicode") from None
    return str(value)


def to_id(value: object) -> str:
    """An id as text: 42 and "42" are the same id."""
    if isinstance(value, str) and value:
        return value if type(value) is str and value.isascii() else to_text(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    raise InputError(f"an id is a non-empty string or an integer, not {value!r:.40}")


def to_number(value: object, name: str) -> float:
    if not (isinstance(value, Real) and not isinstance(value, bool) and abs(value) < 1e300):  # type: ignore[operator]
        raise InputError(f"{name} must be a finite number, not {value!r:.40}")
    return float(value)


def to_seconds(value: object) -> float:
    """Unix seconds from Unix seconds, Unix milliseconds, a datetime or ISO 8601 text (UTC if it has no zone)."""
    moment = _parse(value) if isinstance(value, str) else value
    if isinstance(moment, datetime):
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif isinstance(moment, int | float | Real) and not isinstance(moment, bool) and abs(moment) < 1e18:  # type: ignore[operator]
        seconds = float(moment)
        if abs(seconds) >= MILLISECONDS_FROM:
            seconds /= 1000
    else:
        raise InputError(f"a time is Unix seconds, Unix milliseconds or ISO 8601, not {value!r:.40}")
    if not EARLIEST_TIME <= seconds <= LATEST_TIME:
        raise InputError(f"{value!r:.40} lies outside the years 1 to 9999")
    return seconds


def _parse(text: str) -> float | datetime | None:
    """Digits alone can be a date, as in 20240131. Where they can, Unix seconds would lie in 1970."""
    text = text.strip()
    if text.isdigit() and len(text) in (12, 14) and text.startswith(("19", "20")):
        text = f"{text[:8]}T{text[8:]}"
    is_date = text.isdigit() and len(text) == 8 and text.startswith(("19", "20"))
    for parse in (datetime.fromisoformat, float) if is_date else (float, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return None
