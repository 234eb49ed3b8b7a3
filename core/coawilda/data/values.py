"""Ids and times as users write them, turned into the one form that events hold."""

import re
from datetime import UTC, date, datetime
from numbers import Integral, Real

from coawilda.errors import InputError

EARLIEST_TIME = -62135596800.0  # the year 1
LATEST_TIME = 253402300799.0  # the year 9999

_NUMBERS = float | int | Real  # the last alone would do, but is slow to test
# As seconds this would be the year 5138; as milliseconds it is 1973.
MILLISECONDS_FROM = 1e11
# Such as 20240131 or 20240131093000. As Unix times, these would lie in 1970, 1976 or the 27th century.
_COMPACT_DATE = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")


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
    if not (isinstance(value, _NUMBERS) and not isinstance(value, bool) and abs(value) < 1e300):  # type: ignore[operator]
        raise InputError(f"{name} must be a finite number, not {value!r:.40}")
    return float(value)


def to_seconds(value: object) -> float:
    """Unix seconds from Unix seconds, Unix milliseconds, a date, a datetime or ISO 8601 (UTC if it has no zone)."""
    if (type(value) is float or type(value) is int) and 1e8 <= value < MILLISECONDS_FROM:  # by far the commonest
        return float(value)
    moment = value if isinstance(value, float) else _moment(value)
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


def _moment(value: object) -> object:
    """A datetime or a number, if the value spells one."""
    if isinstance(value, str):
        return _compact_date(value.strip()) or _parse(value.strip())
    if isinstance(value, int | Integral) and 1e7 < int(value) < 1e14:
        return _compact_date(str(value)) or value
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    return value


def _compact_date(text: str) -> datetime | None:
    parts = _COMPACT_DATE.fullmatch(text)
    try:
        return datetime.fromisoformat(f"{parts[1]}T{parts[2] or '00'}") if parts else None
    except ValueError:
        return None


def _parse(text: str) -> float | datetime | None:
    for parse in (float, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return None
