"""All the facts together, and the kernel that enters an interaction in them."""

from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.catalogue import LIVE, UNDATED, UNUSED, Catalogue
from coawilda.data.clock import CLOCK, SLACK, is_from_unset_clock, rewind, see_interaction
from coawilda.data.context import CONTEXT_KEYS
from coawilda.data.exposure import ITEM_EXPOSURE, Exposures, add_impressions, showing_behind
from coawilda.data.feedback import Feedback
from coawilda.data.histories import NO_CHANGE, Histories, Liking, add_event, erase_events
from coawilda.data.retries import EventIds
from coawilda.data.tombstones import Tombstones
from coawilda.data.users import Users
from coawilda.filters.index import AttributeIndex
from coawilda.kernels.arrays import Array, Record, State, grown, record_type
from coawilda.kernels.jit import inline, jitable
from coawilda.kernels.ragged import remove_item, values_of
from coawilda.kernels.structs import struct
from coawilda.scenarios.registry import Scenarios

# An interaction whose ids have become rows and hashes.
TOUCH = record_type(
    [
        ("time", "f8"),  # no later than its receipt; NaN if neither is known
        ("user_row", "i4"),
        ("item_row", "i4"),
        ("place", "i4"),  # among the events that it came with
        ("list_key", "u4"),  # the hash of its `recommendation_id`, or 0
        ("type", "u2"),
        ("tag", "u2"),  # part of the hash of its `event_id`, if that and its date can tell it from a retry
        ("starts_list", "?"),  # it is the first of a row's `item_ids`
        ("is_more", "?"),  # it is a later one
        ("is_erasure", "?"),  # of all that the user did with the item
        ("is_retry", "?"),  # set when it is entered
        ("context", "u2", (CONTEXT_KEYS,)),
    ]
)

TOTALS = record_type(
    [
        (name, "i8")
        for name in (
            "position",  # events so far
            "interactions",
            "item_events",
            "item_rows",  # in use up to this event; the ids may be ahead of it, by the rest of a batch
            "impressions",  # shown items
            "unknown_item_events",
            "has_catalogue",  # whether an item was ever posted
        )
    ]
)


@struct
class FactArrays(NamedTuple):
    """What kernels see of the `Facts`."""

    totals: Array
    clock: Array
    items: Array
    users: Array
    histories: Histories
    exposures: Exposures
    max_age: float  # in seconds


class Change(NamedTuple):
    """What an interaction did to the facts."""

    time: float
    liking: Liking
    clicked_slot: int  # for the first liking that follows from an impression, that one's slot; otherwise -1


class Facts:
    """All that is known for certain. Nothing here knows of learning."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.catalogue = Catalogue()
        self.users = Users()
        self.item_exposure = np.zeros(0, ITEM_EXPOSURE)
        self.feedback = Feedback(config)
        self.event_ids = EventIds()
        self.erasures = Tombstones()
        self.scenarios = Scenarios()
        self.index = AttributeIndex()  # derived from the catalogue
        self.catalogue.on_change = self.index.update
        self.clock = np.zeros(1, CLOCK)
        self.totals = np.zeros(1, TOTALS)
        self._now, self._item_rows = self.clock["now"], self.totals["item_rows"]  # views, for every list reads them

    @property
    def now(self) -> float:
        return self._now.item(0)  # type: ignore[no-any-return]

    @property
    def has_time(self) -> bool:
        return bool(self.clock["is_set"][0])

    @property
    def has_catalogue(self) -> bool:
        return bool(self.totals["has_catalogue"][0])

    @property
    def item_rows(self) -> int:
        return self._item_rows.item(0)  # type: ignore[no-any-return]

    def see_receipt(self, received: float) -> None:
        """Stream time can be ahead of a receipt if stored data came from a wrong clock."""
        if received < self.now - SLACK:
            rewind(self.clock[0], received)

    def count_item_event(self, row: int, is_posting: bool) -> int:
        """Returns the event's position in the stream."""
        position, interactions, item_events, item_rows, impressions, unknown, has_catalogue = self.totals.item(0)
        rows, has_catalogue = max(item_rows, row + 1), has_catalogue or is_posting
        self.totals[0] = (position + 1, interactions, item_events + 1, rows, impressions, unknown, has_catalogue)
        return int(position + 1)

    def reserve(self, users: int, items: int) -> None:
        self.users.reserve(users)
        self.catalogue.reserve(items)
        self.item_exposure = grown(self.item_exposure, items)

    def make_room(self, touches: int) -> bool:
        """Kernels cannot enlarge arrays, so this comes before every so many touches. True if one was replaced."""
        users, config = self.users, self.config
        bounds = (
            (users.histories, config.max_history),
            (users.seen, config.max_seen),
            (users.shown, config.max_exposure),
        )
        return sum(lists.make_room(touches * (2 * bound + 8)) for lists, bound in bounds) > 0

    def arrays(self) -> FactArrays:
        """They hold until a table grows."""
        users, config = self.users, self.config
        bounds, half_life = (config.max_history, config.max_seen), config.trending_half_life_hours * 3600.0
        return FactArrays(
            self.totals,
            self.clock,
            self.catalogue.table,
            users.table,
            Histories(users.histories.lists, users.seen.lists, self.feedback.table, *bounds, half_life),
            Exposures(users.shown.lists, self.item_exposure, config.max_exposure),
            np.inf if config.max_age_hours is None else config.max_age_hours * 3600.0,
        )

    def state(self) -> State:
        return {
            "catalogue": self.catalogue.state(),
            "users": self.users.state(),
            "item_exposure": self.item_exposure[: len(self.catalogue.ids.names)],
            "feedback": self.feedback.state(),
            "event_ids": self.event_ids.state(),
            "erasures": self.erasures.state(),
            "scenarios": self.scenarios.state(),
            "clock": self.clock,
            "totals": self.totals,
        }

    def restore(self, state: State) -> None:
        self.catalogue.restore(state["catalogue"])
        for row, item in self.catalogue.described():
            self.index.update(row, None, item)
        self.scenarios.restore(state["scenarios"])
        self.users.restore(state["users"])
        self.item_exposure = state["item_exposure"].view(ITEM_EXPOSURE)
        self.feedback = Feedback.restored(self.config, state["feedback"])
        self.event_ids.restore(state["event_ids"])
        self.erasures.restore(state["erasures"])
        for name in CLOCK.names or ():  # field by field, so that the padding between them stays zero
            self.clock[name] = state["clock"][name]
        self.totals[:] = state["totals"]


@inline
def time_of(clocks: Array, touch: Record) -> float:
    return float(clocks[0].now if np.isnan(touch.time) else touch.time)


@inline
def row_end(touches: Array, start: int) -> int:
    """Where the touches end that came in one row with the touch at `start`."""
    end = start + 1
    while end < len(touches) and touches[end].is_more:
        end += 1
    return end


@jitable
def record(facts: FactArrays, touches: Array, showings: Array) -> Change:
    """Enter one touch, or several of one list of impressions. Those are described in `showings`."""
    touch, histories, items, clock = touches[0], facts.histories, facts.items, facts.clock[0]
    totals, kind, user = facts.totals[0], histories.feedback[touch.type], facts.users[touch.user_row]
    time = time_of(facts.clock, touch)
    if touch.is_erasure:
        totals.position += 1
        remove_item(facts.exposures.shown, touch.user_row, touch.item_row)
        return Change(time, erase_events(histories, touch.user_row, touch.item_row), -1)
    if not touch.is_more:
        totals.position += 1
        totals.interactions += 1
        kind.events += 1
        totals.unknown_item_events += totals.has_catalogue and not items[touch.item_row].is_posted
        if not np.isnan(touch.time):
            see_interaction(clock, time)
    user.active = totals.position
    for each in touches:
        totals.item_rows = max(totals.item_rows, each.item_row + 1)
        _touch_item(items[each.item_row], clock, time, totals.position)

    if kind.is_impression:
        seen = values_of(histories.seen, touch.user_row)
        totals.impressions += add_impressions(facts.exposures, user, seen, touches, time, showings)
        return Change(time, NO_CHANGE, -1)
    liking, clicked_slot = add_event(histories, touch, time), -1
    if liking.is_added:
        user.clicked_list = touch.list_key if touch.list_key else user.clicked_list
        shown = values_of(facts.exposures.shown, touch.user_row)
        place = showing_behind(shown, touch.item_row, time)
        if place >= 0 and not shown[place].is_clicked:
            shown[place].is_clicked, clicked_slot = True, int(shown[place].slot)
    return Change(time, liking, clicked_slot)


@inline
def _touch_item(item: Record, clock: Record, time: float, position: int) -> None:
    item.status, item.active = LIVE if item.status == UNUSED else item.status, position
    if item.born == UNDATED:
        item.born = clock.present if is_from_unset_clock(clock, time) else time
    elif not item.is_scheduled:  # a wrong date must not age an item, nor a preview one that is not yet out
        item.born = min(item.born, max(time, clock.present))
