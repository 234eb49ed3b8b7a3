"""Applies events to the facts, and passes on to the learner what it should learn."""

import math
import struct
from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict, replace

from coawilda.data.catalogue import UNDATED
from coawilda.data.clock import see_item
from coawilda.data.ledger import TOUCH, Books, record
from coawilda.events import Event, Interaction, Item, ItemDeletion, ItemPatch, UserDeletion, UserMerge
from coawilda.kernels.arrays import NO_ROWS, Array, Layout, Rows
from coawilda.native.methods import compiled
from coawilda.pipeline.ranker import Ranker
from coawilda.steps import STEP

_RUN = 128  # touches recorded at a time
_SPARE_ROWS = 256
_EVICTED_SHARE = 16  # a sweep costs much the same however few it takes, so it takes one in this many
_BLANK = Item("")
_pack_touch = struct.Struct("".join(TOUCH[name].char for name in TOUCH.names or ())).pack


class Applied(NamedTuple):
    accepted: int
    duplicates: int


class Writer:
    """Interactions gather into runs for the kernels. Anything that could tell ends the run, so runs never show."""

    def __init__(self, ranker: Ranker, spare_rows: int = _SPARE_ROWS) -> None:
        self._ranker, self._facts, self._learner = ranker, ranker.facts, ranker.learner
        self._run = bytearray()  # of touches
        self._steps = np.zeros(_RUN, STEP)
        self._depths = self._ranks = NO_ROWS  # by place, during `test_then_apply`
        self._user_room = self._item_room = 0
        self._books: Books
        self._touch_room = 0  # how many more `_books` can take; 0 whenever its arrays may have been replaced
        self._reserve(spare_rows)

    def apply(self, events: Iterable[Event], received: float | None) -> Applied:
        facts, run = self._facts, self._run
        user_rows, item_rows, codes = facts.users.ids.rows, facts.catalogue.ids.rows, facts.feedback.codes
        default_time, full = math.nan if received is None else received, _RUN * TOUCH.itemsize
        place, duplicates = -1, 0
        for place, event in enumerate(events):
            if not isinstance(event, Interaction):
                self._flush()
                self._change(event, received)
                self._touch_room = 0
            elif event.event_id is None or facts.event_ids.admit(event.event_id, facts.config.max_event_ids):
                user_row, item_row = user_rows.get(event.user_id), item_rows.get(event.item_id)
                code = codes.get(event.type)
                touch = _pack_touch(
                    self._add_user(event.user_id) if user_row is None else user_row,
                    self._add_item(event.item_id) if item_row is None else item_row,
                    self._add_type(event.type) if code is None else code,
                    default_time if event.timestamp is None else event.timestamp,
                    place,
                )
                run += touch
                if len(run) == full:
                    self._flush()
            else:
                duplicates += 1
        self._flush()
        return Applied(place + 1 - duplicates, duplicates)

    def test_then_apply(self, events: Sequence[Event], depths: Rows) -> Rows:
        self._depths, self._ranks = depths, np.zeros_like(depths)
        try:
            self.apply(events, None)
            return self._ranks
        finally:
            self._depths = self._ranks = NO_ROWS

    def _flush(self) -> None:
        if not self._run:
            return
        touches = np.frombuffer(self._run.copy(), TOUCH)
        self._run.clear()
        if len(touches) > self._touch_room:
            self._books, self._touch_room = self._facts.books(_RUN), _RUN
        self._touch_room -= len(touches)
        self._enter(touches)

    @compiled
    def _enter(self, touches: Annotated[Array, Layout(TOUCH)]) -> None:
        """Steps are learned together, except that a test or a lesson needs all before it learned."""
        ranker, learner, books, urn = self._ranker, self._learner, self._books, self._learner.sampler.urn
        steps, depths, ranks = self._steps, self._depths, self._ranks
        written, lesson = 0, learner.model.next_lesson()
        for touch in touches:
            depth = depths[touch.place] if touch.place < len(depths) else 0
            is_lesson = books.weights[touch.type] > 0 and urn.tally[0].steps + 1 == lesson
            if written and (depth or is_lesson):
                learner.learn(steps[:written])
                written = 0
            if depth:
                ranks[touch.place] = ranker.rank(touch.user_row, touch.item_row, depth)
            if is_lesson:
                ranker.give_lesson(touch.user_row, touch.item_row)
                lesson = learner.model.next_lesson()
            written += record(books, urn, touch, steps[written])
        if written:
            learner.learn(steps[:written])

    def _change(
        self, event: Item | ItemPatch | ItemDeletion | UserDeletion | UserMerge, received: float | None
    ) -> None:
        match event:
            case Item():
                self._put_item(event, received)
            case ItemPatch():
                self._patch_item(event, received)
            case ItemDeletion():
                self._delete_item(event.item_id)
            case UserDeletion():
                self._forget_users(self._facts.users.ids.known_rows([event.user_id]))
            case UserMerge():
                self._merge_users(event.user_id, event.source_id)

    def _put_item(self, item: Item, received: float | None) -> None:
        facts, catalogue = self._facts, self._facts.catalogue
        known = catalogue.find(item.item_id) is not None
        row = self._row_for(item.item_id)
        position = facts.count_item_event(row)
        before = catalogue.description(row) if known else _BLANK
        born, _, active, _ = catalogue.table.item(row)
        if item.timestamp is None and known:
            item = replace(item, timestamp=before.timestamp)
        elif item.timestamp is None:
            item = replace(item, timestamp=facts.now if received is None and facts.has_time else received)
        elif not known:
            see_item(facts.clock, float(item.timestamp))

        if not known or item.timestamp != before.timestamp:
            dated = UNDATED if item.timestamp is None else float(item.timestamp)
            # An item known only from interactions is at least as old as they are.
            born = min(born, dated) if known and not catalogue.was_posted(row) else dated
            active = position
            self._learner.model.add_item(row, born, self._learner.serial)
        catalogue.put(row, item, born, active)
        self._learner.read(row, item, before, facts.now if item.timestamp is None else item.timestamp, position)

    def _patch_item(self, patch: ItemPatch, received: float | None) -> None:
        catalogue = self._facts.catalogue
        if (row := catalogue.find(patch.item_id)) is not None:
            changes = {name: value for name, value in asdict(patch).items() if value is not UNSET and name != "imported"}
            self._put_item(replace(catalogue.description(row), **changes), received)

    def _delete_item(self, item_id: str) -> None:
        row = self._row_for(item_id)
        self._facts.catalogue.delete(row, self._facts.count_item_event(row))
        self._learner.unread(row)

    def _merge_users(self, user_id: str, source_id: str) -> None:
        facts, users = self._facts, self._facts.users
        source, row = users.ids.rows.get(source_id), users.ids.rows.get(user_id)
        if source is None or source == row:
            return
        if row is None:
            users.ids.rename(source, user_id)
            return
        users.absorb(row, source, facts.feedback.weights, facts.config.max_history, facts.config.max_seen)
        self._learner.model.merge_users(row, source)
        self._forget_users(np.array([source], np.int32))

    def _row_for(self, item_id: str) -> int:
        row = self._facts.catalogue.ids.rows.get(item_id)
        return self._add_item(item_id) if row is None else row

    def _add_type(self, name: str) -> int:
        self._touch_room = 0
        return self._facts.feedback.code(name)

    def _add_user(self, user_id: str) -> int:
        users = self._facts.users
        if surplus := _surplus(len(users.ids.rows), self._facts.config.max_users):
            self._flush()
            self._forget_users(users.idlest(surplus))
        row = users.ids.add(user_id)
        if row >= self._user_room:
            self._reserve()
        return row

    def _add_item(self, item_id: str) -> int:
        facts, catalogue = self._facts, self._facts.catalogue
        if surplus := _surplus(len(catalogue.ids.rows), facts.config.max_items):
            self._flush()
            self._forget_items(catalogue.least_needed(surplus, facts.now))
        row = catalogue.ids.add(item_id)
        if row >= self._item_room:
            self._reserve()
        return row

    def _forget_users(self, rows: Rows) -> None:
        self._facts.users.release(rows)
        self._learner.model.forget_users(rows)

    def _forget_items(self, rows: Rows) -> None:
        facts = self._facts
        gone = np.zeros(len(facts.catalogue.ids.names), np.bool_)
        gone[rows] = True
        facts.catalogue.release(rows)
        facts.users.histories.remove_items(gone)
        facts.users.seen.remove_items(gone)
        self._learner.forget_items(rows, gone)

    def _reserve(self, spare_rows: int = _SPARE_ROWS) -> None:
        facts, self._touch_room = self._facts, 0
        self._user_room = len(facts.users.ids.names) + spare_rows
        self._item_room = len(facts.catalogue.ids.names) + spare_rows
        facts.users.reserve(self._user_room)
        facts.catalogue.reserve(self._item_room)
        self._learner.reserve(self._user_room, self._item_room)
        self._ranker.gate.reserve(self._item_room)


def _surplus(held: int, cap: int) -> int:
    """How many must go before one more is added."""
    return held - cap + cap // _EVICTED_SHARE if held >= cap else 0
