"""Turns a caller's ids and options into a request in rows."""

import time
from collections.abc import Sequence

import numpy as np

from coawilda.data.context import encode_context
from coawilda.data.event_types import FAMILIES, meaning_of
from coawilda.data.ids import short_hash
from coawilda.errors import InputError
from coawilda.learning.runtime import Runtime
from coawilda.pipeline.lists import ListOptions
from coawilda.pipeline.paging import from_cursor
from coawilda.pipeline.query import Request
from coawilda.steps import STRANGER

_MOST_RECENT = 1000


def request_for(runtime: Runtime, user_id: str | None, length: int, options: ListOptions) -> Request:
    facts, now, explore = runtime.facts, options.get("now"), options.get("explore", 1.0)
    if length < 1:
        raise InputError(f"n must be at least 1, not {length}")
    if not 0 <= explore <= 1:
        raise InputError(f"explore must lie between 0 and 1, not {explore}")
    found = None if user_id is None else facts.users.ids.rows.get(user_id)
    user_row = STRANGER if found is None else found
    request = Request(
        user_row,
        short_hash(user_id or "") if user_row == STRANGER else facts.users.table.item(user_row)[1],
        min(int(length), facts.item_rows + 1),
        runtime.learner.sampler.serial,
        facts.now if now is None else float(now),
        time.time() if now is None else float(now),
        float(explore),
        bool(options.get("include_seen")),
        bool(options.get("only_seen")),
    )
    if names := options.get("exclude"):
        request = request._replace(excluded=facts.catalogue.ids.known_rows(names))
    if cursor := options.get("cursor"):
        request = request._replace(served=from_cursor(cursor))
    if context := options.get("context"):
        codes = np.frombuffer(encode_context(context), np.uint16)
        request = request._replace(context=codes[codes > 0])
    if types := options.get("seen_types"):
        meanings = set(map(meaning_of, types))
        flags = np.array([meaning_of(kind.type) in meanings for kind in facts.feedback.kinds])
        request = request._replace(seen_types=flags, seen_families=sum(int(FAMILIES.get(name, 0)) for name in meanings))
    return request


def with_recent(runtime: Runtime, request: Request, item_ids: Sequence[str]) -> Request:
    """As if the user had just viewed these. Unknown ids are ignored."""
    rows = runtime.facts.catalogue.ids.known_rows(item_ids)
    request = request._replace(recent=rows[-_MOST_RECENT:])
    if len(rows) <= _MOST_RECENT or request.include_seen or request.only_seen:
        return request
    return request._replace(excluded=np.concatenate([request.excluded, rows[:-_MOST_RECENT]]))
