"""The context of an interaction or a list, such as the country or the device, as kernels see it."""

import struct
from collections.abc import Mapping

from coawilda.data.ids import short_hash
from coawilda.errors import InputError

CONTEXT_KEYS = 16  # those that come later in alphabetical order are not learned from
CONTEXT_CODES = 1 << 14
NO_CONTEXT = bytes(2 * CONTEXT_KEYS)

_pack = struct.Struct(f"{CONTEXT_KEYS}H").pack


def encode_context(context: Mapping[str, str]) -> bytes:
    """A 16-bit code for each pair of a key and a value, and then zeros."""
    if not isinstance(context, Mapping) or not all(
        isinstance(key, str) and isinstance(value, str | int) for key, value in context.items()
    ):
        raise InputError(f"context is a flat object of short strings, not {context!r:.40}")
    pairs = sorted(context.items())[:CONTEXT_KEYS]
    codes = [1 + short_hash(f"{key}={value}") % (CONTEXT_CODES - 1) for key, value in pairs]
    return _pack(*codes, *[0] * (CONTEXT_KEYS - len(codes)))
