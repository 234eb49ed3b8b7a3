"""Applies events in order. Interactions are encoded and gathered into runs for the kernels."""

import math
import struct
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from coawilda.data.context import NO_CONTEXT, encode_context
from coawilda.data.event_types import IMPRESSION, meaning_of
from coawilda.data.facts import TOUCH
from coawilda.data.feedback import VIEW
from coawilda.data.histories import is_recorded, sum_up_users
from coawilda.data.ids import long_hash, short_hash
from coawilda.data.retries import tag_of
from coawilda.data.values import EARLIEST_TIME, LATEST_TIME, to_id, to_number, to_seconds
from coawilda.errors import InputError
from coawilda.events import (
    Event,
    Interaction,
    InteractionDeletion,
    Item,
    ItemDeletion,
    ItemPatch,
    Scenario,
    ScenarioDeletion,
    UserDeletion,
    UserMerge,
)
from coawilda.kernels.arrays import NO_ROWS, Rows
from coawilda.learning.item_writer import ItemWriter, surplus
from coawilda.learning.runtime import RUN, Runtime

_pack_touch = struct.Struct(f"=di4xiIHH????{len(NO_CONTEXT)}s").pack  # as `TOUCH` lays it out, less the item
_ITEM_ROWS = slice(3, None, TOUCH.itemsize // 4)  # where the items go, in 32-bit words
_NUMBERS, _SEQUENCES = (float, int), (tuple, list)
_MOST_EVICTED_USERS = 8192  # at a time, so that no request waits long


class Applied(NamedTuple):
    accepted: int
    duplicates: int  # retries, and events from before their user's erasure


class Writer:
    """Enters events in the facts, and has the runtime learn from them.

    The gathered run of interactions is learned before any other event and before an eviction, so how events were
    batched never matters.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._facts, self._learner = runtime, runtime.facts, runtime.learner
        self.items = ItemWriter(runtime, self._flush)
        self._run, self._item_rows = bytearray(), array("I")  # touches, and their items
        self._received = math.inf
        self._duplicates = 0
        self._depths = self._ranks = NO_ROWS  # by place, during `test_then_apply`

    def apply(self, events: Iterable[Event], received: float | None) -> Applied:
        """If an event is refused, those before it have been applied."""
        if received is not None:
            self._facts.see_receipt(received)
        self._received, self._duplicates, place = math.inf if received is None else float(received), 0, -1
        try:
            for place, event in enumerate(events):
                if isinstance(event, Interaction):
                    self._add(event, place)
                else:
                    self._flush()
                    self._change(event, received)
        finally:
            self._flush()
        return Applied(place + 1 - self._duplicates, self._duplicates)

    def test_then_apply(self, events: Sequence[Event], depths: Rows) -> Rows:
        self._depths, self._ranks = depths, np.zeros_like(depths)
        try:
            self.apply(events, None)
            return self._ranks
        finally:
            self._depths = self._ranks = NO_ROWS

    def is_duplicate(self, event: Interaction) -> bool:
        facts, time = self._facts, event.timestamp
        if type(event.user_id) is not str or type(event.item_id) is not str:
            event = _checked(event)
        if time is not None and time <= facts.erasures.latest and self._was_erased(event, time):
            return True
        if event.event_id is None or (event_id := to_id(event.event_id)) in facts.event_ids:
            return event.event_id is not None
        user_row, item_row = facts.users.ids.rows.get(event.user_id), facts.catalogue.ids.rows.get(event.item_id)
        if time is None or user_row is None or item_row is None:
            return False
        return is_recorded(facts.users.histories[user_row], item_row, time, tag_of(long_hash(event_id)))

    def _add(self, event: Interaction, place: int) -> None:
        facts, time, tag = self._facts, event.timestamp, 0
        if time is None:
            time = math.nan if self._received == math.inf else self._received
        elif not (isinstance(time, _NUMBERS) and EARLIEST_TIME <= time <= LATEST_TIME):
            time = to_seconds(time)
        try:
            user_row, find = facts.users.ids.rows.get(event.user_id), facts.catalogue.ids.rows.get
            rows = list(map(find, event.item_ids)) if event.item_ids else [find(event.item_id)]
            code = facts.feedback.codes.get(event.type if event.rating is None else (event.type, event.rating))
        except TypeError:  # something that cannot be hashed, which the check will name
            user_row, rows, code = None, [None], None
        if event.item_ids:
            _check_list(event)
        are_known = None not in rows
        if user_row is None or code is None or not are_known:
            event = _checked(event)
        if event.value is not None:
            event = replace(event, value=to_number(event.value, "value"))
        context = encode_context(event.context) if event.context else NO_CONTEXT
        list_key = short_hash(to_id(event.recommendation_id)) if event.recommendation_id else 0

        if event.timestamp is not None and time <= facts.erasures.latest and self._was_erased(event, time):
            self._duplicates += 1
            return
        if event.event_id is not None:
            hashed = long_hash(to_id(event.event_id))
            if not facts.event_ids.admit(hashed, facts.config.max_event_ids):
                self._duplicates += 1
                return
            tag = 0 if event.timestamp is None or event.item_ids else tag_of(hashed)

        time = min(time, self._received)  # a fast clock must not outrun everyone else
        if facts.scenarios.is_active:
            self._tell_scenarios(event, time)
        user_row = self._user_row(event.user_id) if user_row is None else user_row
        code = self._code(event) if code is None else code
        if event.item_ids:
            first = _pack_touch(time, user_row, place, list_key, code, 0, True, 0, 0, 0, context)
            more = _pack_touch(time, user_row, place, list_key, code, 0, 0, True, 0, 0, context)
            self._add_list(event.item_ids, rows if are_known else None, first, more)
        else:
            row = self.items.row_for(event.item_id) if rows[0] is None else rows[0]
            self._gather(_pack_touch(time, user_row, place, list_key, code, tag, 0, 0, 0, 0, context), [row])

    def _tell_scenarios(self, event: Interaction, time: float) -> None:
        facts = self._facts
        if math.isnan(time):
            self._flush()  # so that the clock is up to date
        weight = facts.feedback.weight_of(event.type, event.rating)
        facts.scenarios.observe(event, weight, facts.now if math.isnan(time) else time)

    def _add_list(self, item_ids: Sequence[str], rows: list[Any] | None, first: bytes, more: bytes) -> None:
        """`first` and `more` are the touches for its first item and for each later one. `rows` if all are known."""
        if rows:
            self._gather(first + more * (len(rows) - 1), rows)
            return
        for number, item_id in enumerate(item_ids):  # one at a time, since making a row may evict others
            self._gather(more if number else first, [self.items.row_for(item_id)])

    def _gather(self, touches: bytes, item_rows: list[Any]) -> None:
        self._run += touches
        self._item_rows.fromlist(item_rows)
        if len(self._item_rows) >= RUN:
            self._flush()

    def _flush(self) -> None:
        if self._run:
            touches = np.frombuffer(self._run, TOUCH)
            np.frombuffer(self._run, np.int32)[_ITEM_ROWS] = self._item_rows
            self._run, self._item_rows = bytearray(), array("I")
            for start in range(0, len(touches), RUN):
                run = touches[start : start + RUN]
                self._duplicates += self._runtime.learn(run, self._received, self._depths, self._ranks)

    def _was_erased(self, event: Interaction, time: float) -> bool:
        erasures = self._facts.erasures
        return erasures.covers(event.user_id, time) or erasures.covers(_pair(event.user_id, event.item_id), time)

    def _change(self, event: Event, received: float | None) -> None:
        match event:
            case Item():
                self.items.put(event, received)
            case ItemPatch():
                self.items.patch(event, received)
            case ItemDeletion():
                self.items.delete(event)
            case InteractionDeletion():
                self._erase_events(to_id(event.user_id), to_id(event.item_id), received)
            case UserDeletion():
                self._erase_user(to_id(event.user_id), received)
            case UserMerge():
                self._merge_users(to_id(event.user_id), to_id(event.source_id))
            case Scenario() | ScenarioDeletion():
                facts = self._facts
                facts.scenarios.apply(event, facts.now if received is None and facts.has_time else received)
            case _:
                raise InputError(f"{event!r:.60} is not an event")

    def _erase_events(self, user_id: str, item_id: str, received: float | None) -> None:
        facts = self._facts
        self._leave_tombstone(_pair(user_id, item_id), received)
        facts.scenarios.forget_item(user_id, item_id)
        user_row, item_row = facts.users.ids.rows.get(user_id), facts.catalogue.ids.rows.get(item_id)
        if user_row is not None and item_row is not None:
            self._gather(_pack_touch(math.nan, user_row, -1, 0, VIEW, 0, 0, 0, True, 0, NO_CONTEXT), [item_row])
            self._flush()

    def _erase_user(self, user_id: str, received: float | None) -> None:
        self._leave_tombstone(user_id, received)
        self._facts.scenarios.forget_user(user_id)
        self._forget_users(self._facts.users.ids.known_rows([user_id]))

    def _leave_tombstone(self, name: str, received: float | None) -> None:
        facts = self._facts
        facts.erasures.add(name, facts.now if received is None else received, facts.config.max_users)

    def _merge_users(self, user_id: str, source_id: str) -> None:
        facts, users = self._facts, self._facts.users
        if user_id != source_id:
            facts.scenarios.merge_users(user_id, source_id)
        source, row = users.ids.rows.get(source_id), users.ids.rows.get(user_id)
        if source is None or source == row:
            return
        if row is None:
            users.ids.rename(source, user_id)
            return
        users.absorb(row, source, facts.config)
        self._runtime.lose_room()
        sum_up_users(facts.arrays().histories, np.array([row], np.int32))
        self._learner.model.merge_users(row, source)
        self._forget_users(np.array([source], np.int32))

    def _code(self, event: Interaction) -> int:
        code = self._facts.feedback.code(event.type, event.rating)
        self._runtime.refresh()
        return code

    def _user_row(self, user_id: str) -> int:
        users = self._facts.users
        if (row := users.ids.rows.get(user_id)) is not None:
            return row
        if count := surplus(len(users.ids.rows), self._facts.config.max_users, _MOST_EVICTED_USERS):
            self._flush()
            self._forget_users(users.idlest(count))
        row = users.ids.add(user_id)
        if row >= self._runtime.user_room:
            self._runtime.reserve()
        users.open(row, user_id)
        return row

    def _forget_users(self, rows: Rows) -> None:
        self._facts.users.release(rows)
        self._learner.model.forget_users(rows)


def _checked(event: Interaction) -> Interaction:
    """An event from the library may hold anything. Ids that are already known need no check."""
    user_id, kind = to_id(event.user_id), to_id(event.type)
    item_id, item_ids = ("", tuple(map(to_id, event.item_ids))) if event.item_ids else (to_id(event.item_id), ())
    rating = None if event.rating is None else to_number(event.rating, "rating")
    return replace(event, user_id=user_id, item_id=item_id, item_ids=item_ids, type=kind, rating=rating)


def _check_list(event: Interaction) -> None:
    if event.item_id or meaning_of(to_id(event.type)) != IMPRESSION:
        raise InputError("item_ids takes the place of item_id, and only in an impression")
    if not isinstance(event.item_ids, _SEQUENCES):
        raise InputError(f"item_ids must be a list, not {event.item_ids!r:.40}")


def _pair(user_id: str, item_id: str) -> str:
    return f"\0{len(user_id)}\0{user_id}{item_id}"
