"""Calls in the format of Segment's HTTP Tracking API."""

import logging
from typing import Any

from msgspec import Struct

from coawilda.config import Config
from coawilda.events import Event
from coawilda_app.api import limits
from coawilda_app.api.errors import ApiError, invalid
from coawilda_app.api.inputs import MergeBody
from coawilda_app.api.routes.interactions import INTERACTIONS
from coawilda_app.api.routes.users import to_merge
from coawilda_app.api.routing import Routes
from coawilda_app.api.segment import Message, interaction_rows, merge_row
from coawilda_app.api.service import Service
from coawilda_app.api.validation import Body, Rows
from coawilda_app.detail import Detail
from coawilda_app.pacing import Pacer

logger = logging.getLogger(__name__)

routes = Routes("Segment")

_MERGES = Rows(MergeBody, to_merge)
_TRACK = {"userId": "ada", "event": "Product Viewed", "properties": {"product_id": "story-1"}, "messageId": "m-1"}
_IDENTIFY = {"userId": "ada", "anonymousId": "visitor-81f3"}
_BATCH = {"batch": [{"type": "track"} | _TRACK, {"type": "identify"} | _IDENTIFY]}


class SegmentReceipt(Struct):
    """`ignored` counts messages that name no product and join no users. In `refused`, a row is a message."""

    success: bool
    accepted: int
    duplicates: int
    position: int
    ignored: int
    refused: list[Detail]


@routes.add("POST", "/v1/track", body=Body(dict[str, Any], viewed=_TRACK), key="segment")
async def segment_track(service: Service, call: Message) -> SegmentReceipt:
    """Record a track call

    Each product that it names becomes an interaction, whose type is the event's name.
    """
    return await _store(service, [{"type": "track"} | call])


@routes.add("POST", "/v1/identify", body=Body(dict[str, Any], sign_in=_IDENTIFY), key="segment")
async def segment_identify(service: Service, call: Message) -> SegmentReceipt:
    """Record an identify call

    The history of `anonymousId` moves to `userId`. Traits are not stored.
    """
    return await _store(service, [{"type": "identify"} | call])


@routes.add("POST", "/v1/batch", body=Body(dict[str, Any], both=_BATCH), key="segment")
async def segment_batch(service: Service, call: Message) -> SegmentReceipt:
    """Record a batch of calls

    Segment's libraries drop a batch that is refused, so the good messages are stored and the bad ones listed.
    """
    messages = call.get("batch")
    if not isinstance(messages, list):
        raise invalid(Detail(None, "batch", "this must be a list of messages"))
    if len(messages) > limits.ROWS:
        raise ApiError(413, f"a batch holds at most {limits.ROWS:,} messages")
    return await _store(service, messages)


async def _store(service: Service, messages: list[Any]) -> SegmentReceipt:
    config = (await service.current()).config
    events: list[Event] = []
    refused: list[Detail] = []
    ignored, pacer = 0, Pacer()
    for number, message in enumerate(messages):
        await pacer.pause()
        meant, faults = _events(message, number, config)
        events += meant
        refused += faults
        ignored += not (meant or faults)
    if refused:
        if not events:
            raise invalid(*refused)
        logger.warning("a Segment batch had %d bad values, the first in the field %s", len(refused), refused[0].field)
    receipt = await service.engine.write(events)
    return SegmentReceipt(True, receipt.accepted, receipt.duplicates, receipt.position, ignored, refused)


def _events(message: object, number: int, config: Config) -> tuple[list[Event], list[Detail]]:
    """What one message means, and what is wrong with it."""
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        return [], [Detail(number, "type", "a message is an object with a type, such as `track`")]
    if message["type"] in ("identify", "alias") and (merge := merge_row(message)):
        return _MERGES.check(merge, number, config)
    rows = interaction_rows(message) if message["type"] == "track" else []
    if len(rows) > limits.LIST_LENGTH:
        return [], [Detail(number, "products", f"a message names at most {limits.LIST_LENGTH:,} products")]
    checked = [INTERACTIONS.check(row, number, config) for row in rows]
    faults = [fault for _, faults in checked for fault in faults]
    return [event for events, _ in checked for event in events], list(dict.fromkeys(faults))
