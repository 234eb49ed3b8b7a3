"""Applies events to the facts, and passes on to the learner what it should learn."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict, replace

from coawilda.arrays import Rows
from coawilda.events import Event, Interaction, Item, ItemDeletion, ItemPatch, UserDeletion, UserMerge
from coawilda.facts.catalogue import UNDATED
from coawilda.facts.clock import see_item
from coawilda.facts.ledger import TOUCH, Books, record
from coawilda.serving.ranker import Ranker
from coawilda.steps import STEP

_RUN = 128  # touches recorded at a time
_EVICTED_SHARE = 16  # a sweep costs much the same however few it takes, so it takes one in this many
_BLANK = Item("")


class Applied(NamedTuple):
    accepted: int
    duplicates: int


class Writer:
    """Interactions gather into runs for the kernels. Anything that could tell ends the run, so runs never show."""

    def __init__(self, ranker: Ranker) -> None:
        self._ranker, self._facts, self._learner = ranker, ranker.facts, ranker.learner
        self._run: list[tuple[int, int, int, float]] = []
        self._steps = np.zeros(_RUN, STEP)
        self._user_room = self._item_room = 0
        self._books: Books
        self._touch_room = 0  # how many more `_books` can take; 0 whenever its arrays may have been replaced
        self._reserve()

    def apply(self, events: Iterable[Event], received: float | None) -> Applied:
        facts, run = self._facts, self._run
        user_rows, item_rows, codes = facts.users.ids.rows, facts.catalogue.ids.rows, facts.feedback.codes
        default_time = math.nan if received is None else received
        count = duplicates = 0
        for event in events:
            count += 1
            if not isinstance(event, Interaction):
                self._flush()
                self._change(event, received)
                self._touch_room = 0
            elif event.event_id is None or facts.event_ids.admit(event.event_id, facts.config.max_event_ids):
                user_row, item_row = user_rows.get(event.user_id), item_rows.get(event.item_id)
                code = codes.get(event.type)
                touch = (
                    self._add_user(event.user_id) if user_row is None else user_row,
                    self._add_item(event.item_id) if item_row is None else item_row,
                    self._add_type(event.type) if code is None else code,
                    default_time if event.timestamp is None else event.timestamp,
                )
                run.append(touch)
                if len(run) == _RUN:
                    self._flush()
            else:
                duplicates += 1
        self._flush()
        return Applied(count - duplicates, duplicates)

    def _flush(self) -> None:
        if not self._run:
            return
        touches = np.array(self._run, TOUCH)
        self._run.clear()
        if len(touches) > self._touch_room:
            self._books, self._touch_room = self._facts.books(_RUN), _RUN
        self._touch_room -= len(touches)
        learner = self._learner
        while True:
            lesson = learner.model.next_lesson()
            entered, written = record(self._books, learner.sampler.urn, touches, self._steps, lesson)
            if written:
                learner.learn(self._steps[:written])
            if entered == len(touches):
                return
            touches = touches[entered:]
            self._ranker.give_lesson(*touches.item(0)[:2])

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
            changes = {name: value for name, value in asdict(patch).items() if value is not UNSET}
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

    def _reserve(self) -> None:
        facts, self._touch_room = self._facts, 0
        self._user_room = len(facts.users.ids.names) + 256
        self._item_room = len(facts.catalogue.ids.names) + 256
        facts.users.reserve(self._user_room)
        facts.catalogue.reserve(self._item_room)
        self._learner.reserve(self._user_room, self._item_room)
        self._ranker.gate.reserve(self._item_room)


def _surplus(held: int, cap: int) -> int:
    """How many must go before one more is added."""
    return held - cap + cap // _EVICTED_SHARE if held >= cap else 0
