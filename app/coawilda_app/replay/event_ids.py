"""Event ids that come out the same each time a data set is replayed."""

from base64 import urlsafe_b64encode
from collections.abc import Iterator
from hashlib import blake2b

from msgspec import msgpack
from msgspec.structs import replace

from coawilda.datasets.stream import Stream, StreamEvent
from coawilda.events import Interaction


def with_event_ids(stream: Stream) -> Iterator[StreamEvent]:
    """Names each interaction that has no id by what it says, and by how many identical rows came before it.

    So a row keeps its id when the file is mended, sorted or extended. Services remember these ids: never change them.
    """
    time = None
    occurrences: dict[bytes, int] = {}
    data_set, undated = b"", 0
    for event in stream:
        if not isinstance(event, Interaction) or event.event_id is not None:
            yield event
        elif event.timestamp is None:
            # With no time to tell them apart, the same user and item in another file are another event.
            data_set = data_set or _fingerprint(stream)
            undated += 1
            yield replace(event, event_id=_name(data_set, undated))
        else:
            if event.timestamp != time:  # identical rows share a time, so earlier counts are of no more use
                time = event.timestamp
                occurrences.clear()
            content = _content(event)
            occurrences[content] = occurrence = occurrences.get(content, 0) + 1
            yield replace(event, event_id=_name(content, occurrence))


def _content(event: Interaction) -> bytes:
    return msgpack.encode((event.user_id, event.item_id, event.timestamp, event.type, *event.item_ids))


def _fingerprint(stream: Stream) -> bytes:
    digest = blake2b()
    for event in stream:
        if isinstance(event, Interaction):
            digest.update(_content(event))
    return digest.digest()


def _name(content: bytes, occurrence: int) -> str:
    return urlsafe_b64encode(blake2b(content + occurrence.to_bytes(8), digest_size=15).digest()).decode()
