"""Item attributes as users write them, checked and turned into the one form that events hold."""

import math
from collections.abc import Mapping
from itertools import islice
from numbers import Integral, Real

from coawilda.data.values import to_text
from coawilda.errors import InputError
from coawilda.events import Attribute

MAX_ATTRIBUTES = 500  # of one item
MAX_NAME_LENGTH = 200
MAX_STRING_LENGTH = 10_000
MAX_LIST_LENGTH = 1_000
MAX_LISTED = 50_000  # strings in all the lists of one item, which is checked and indexed in one go
SMALLEST_INTEGER, LARGEST_INTEGER = -(2**63), 2**64 - 1  # what the log's MessagePack can hold

CATEGORIES, AGE_HOURS = "categories", "age_hours"
BUILT_IN = (CATEGORIES, AGE_HOURS)  # filters can name these, and every item has them
_LISTS = (list, tuple)


def to_attributes(given: object) -> dict[str, Attribute] | None:
    """An item's attributes, or None if it has none. A null value is the same as leaving the name out."""
    return patched(None, to_attribute_patch(given))


def to_attribute_patch(given: object) -> dict[str, Attribute | None] | None:
    """A change of attributes. None as a value removes that attribute, and None as a whole removes them all."""
    if given is None:
        return None
    if not isinstance(given, Mapping):
        raise InputError(f"attributes must be an object of names and values, not {given!r:.40}")
    if len(given) > MAX_ATTRIBUTES:
        raise InputError(f"an item has at most {MAX_ATTRIBUTES} attributes, not {len(given):,}")
    return {to_name(name): None if value is None else to_attribute(name, value) for name, value in given.items()}


def patched(
    attributes: Mapping[str, Attribute] | None, patch: Mapping[str, Attribute | None] | None
) -> dict[str, Attribute] | None:
    """The attributes that a patch leaves, or None if there are none.

    A patch that is already in the log cannot be refused, so new names past the limit are left out.
    """
    kept = _merged(attributes, patch)
    return (kept if len(kept) <= MAX_ATTRIBUTES else dict(islice(kept.items(), MAX_ATTRIBUTES))) or None


def strictly_patched(
    attributes: Mapping[str, Attribute] | None, patch: Mapping[str, Attribute | None] | None
) -> dict[str, Attribute]:
    """As `patched`, for a patch that can still be refused."""
    if len(kept := _merged(attributes, patch)) > MAX_ATTRIBUTES:
        raise InputError(f"an item has at most {MAX_ATTRIBUTES} attributes, and this would give it {len(kept):,}")
    check_listed(kept)
    return kept


def check_listed(attributes: object) -> None:
    """Only the service refuses these, for the sake of its other requests."""
    values = attributes.values() if isinstance(attributes, Mapping) else ()
    if (listed := sum(len(value) for value in values if isinstance(value, _LISTS))) > MAX_LISTED:
        raise InputError(f"an item's lists hold at most {MAX_LISTED:,} strings together, not {listed:,}")


def to_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"an attribute's name is a string of 1 to {MAX_NAME_LENGTH} characters, not {name!r:.40}")
    if name.startswith("$"):
        raise InputError(f"attribute {name!r}: a name cannot start with $, which marks a filter's operators")
    if name in BUILT_IN:
        raise InputError(f"attribute {name!r}: filters already use this name for the item's own; choose another")
    return to_text(name)


def to_attribute(name: str, value: object) -> Attribute:
    """One attribute's value. `name` is only for the error's message."""
    if not isinstance(value, _LISTS):
        return to_scalar(name, value)
    if len(value) > MAX_LIST_LENGTH:
        raise InputError(f"attribute {name!r}: a list holds at most {MAX_LIST_LENGTH:,} strings, not {len(value):,}")
    if set(map(type, value)) == {str} and all(map(str.isascii, value)) and max(map(len, value)) <= MAX_STRING_LENGTH:
        return tuple(value)  # the usual list, in a fifth of the time
    return tuple(_to_string(name, member) for member in value)


def to_scalar(name: str, value: object) -> bool | int | float | str:
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _to_string(name, value)
    if isinstance(value, int | Integral):
        if not SMALLEST_INTEGER <= int(value) <= LARGEST_INTEGER:
            raise InputError(f"attribute {name!r}: an integer must fit in 64 bits; send a longer one as a string")
        return int(value)
    if isinstance(value, float | Real):
        if not math.isfinite(value):
            raise InputError(f"attribute {name!r}: a number must be finite, not {value}")
        return float(value)
    raise InputError(
        f"attribute {name!r}: a value is a number, a string, a boolean or a list of strings, not {value!r:.40}"
    )


def _merged(
    attributes: Mapping[str, Attribute] | None, patch: Mapping[str, Attribute | None] | None
) -> dict[str, Attribute]:
    both = {} if patch is None else {**(attributes or {}), **patch}
    return {name: value for name, value in both.items() if value is not None}


def _to_string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"attribute {name!r}: a list holds only strings, not {value!r:.40}")
    if len(value) > MAX_STRING_LENGTH:
        raise InputError(f"attribute {name!r}: a string has at most {MAX_STRING_LENGTH:,} characters")
    return to_text(value)
