"""Encodes and decodes a write in pieces. Doing 32 MB at once, or even copying it, would hold up requests."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Raw, ValidationError, msgpack

from coawilda.events import Event, Interaction
from coawilda_app.engine.entries import Entry, EntryEncoder, Writes, decode_entry
from coawilda_app.pacing import Pacer
from coawilda_app.store.base import FORMAT

LARGE_BYTES = 2 << 20
_INTERACTIONS_AT_ONCE = 200


class _RawWrites(Writes, tag="writes"):
    writes: Sequence[Sequence[Raw]]  # type: ignore[assignment]


_encode = msgpack.Encoder().encode
_decode_raw, _decode_event = msgpack.Decoder(_RawWrites).decode, msgpack.Decoder(Event).decode


async def encode_in_pieces(events: Sequence[Event]) -> list[bytes]:
    """Together they are a MessagePack array."""
    if len(events) <= 1:
        return [_encode(events)]
    pieces, pacer = [_header(len(events))], Pacer()
    step = _INTERACTIONS_AT_ONCE if set(map(type, events)) == {Interaction} else 1  # an item can be megabytes
    for start in range(0, len(events), step):
        await pacer.pause()
        group = events[start : start + step]
        pieces.append(_encode(group)[len(_header(len(group))) :])
    return pieces


def _header(length: int) -> bytes:
    """Of an array: it is what is left of as many nulls, which take a byte each."""
    return _encode([None] * length)[:-length]


async def joined_entry(
    encoder: EntryEncoder, writes: Sequence[Sequence[Event]], encoded: Sequence[list[bytes]]
) -> tuple[Writes, bytes]:
    # The writes are an entry's last field, so their bytes can follow those of an entry that leaves them blank.
    entry, head = encoder.writes(writes, [Raw()] * len(writes))
    pieces = [head, *(piece for write in encoded for piece in write)]
    is_large = sum(map(len, pieces)) > LARGE_BYTES  # then joining lets go of the GIL
    return entry, await asyncio.to_thread(b"".join, pieces) if is_large else b"".join(pieces)


async def decode_in_pieces(payload: bytes) -> Entry:
    if len(payload) > LARGE_BYTES:
        with suppress(ValidationError):  # `decode_entry` takes other entries, and tells what is wrong
            if (raw := _decode_raw(payload)).version <= FORMAT:
                pacer = Pacer()
                writes = [[await _paced_event(event, pacer) for event in write] for write in raw.writes]
                return Writes(raw.version, raw.writer, raw.number, raw.received, writes)
    return decode_entry(payload)


async def _paced_event(encoded: Raw, pacer: Pacer) -> Event:
    await pacer.pause()
    event: Event = _decode_event(encoded)
    return event
