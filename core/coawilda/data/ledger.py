"""All the facts together, and the kernel that enters interactions in them."""

from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.catalogue import LIVE, UNDATED, UNUSED, Catalogue
from coawilda.data.clock import CLOCK, see_interaction
from coawilda.data.feedback import Feedback
from coawilda.data.retries import EventIds
from coawilda.data.users import Users, latest_liked, see
from coawilda.kernels.arrays import Array, Floats, Record, State
from coawilda.kernels.jit import inline
from coawilda.kernels.ragged import Lists, push, values_of
from coawilda.sampling import Urn, draw_negatives, meet

# An interaction whose ids have become rows.
TOUCH = np.dtype(
    [
        ("user_row", np.int64),
        ("item_row", np.int64),
        ("type", np.int64),
        ("time", np.float64),  # NaN for none
        ("place", np.int64),  # among the events that it came with
    ]
)

_TOTALS = np.dtype([(name, np.int64) for name in ("position", "interactions", "item_events", "item_rows")])


class Books(NamedTuple):
    """What kernels see of the `Facts`."""

    totals: Array
    clock: Array
    items: Array
    active: Array
    histories: Lists
    seen: Lists
    weights: Floats
    max_history: int
    max_seen: int


class Facts:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.catalogue = Catalogue()
        self.users = Users()
        self.feedback = Feedback(config.feedback)
        self.event_ids = EventIds()
        self.clock = np.zeros(1, CLOCK)
        self.totals = np.zeros(1, _TOTALS)
        self._now, self._item_rows = self.clock["now"], self.totals["item_rows"]  # views, for every list reads them

    @property
    def now(self) -> float:
        return self._now.item(0)  # type: ignore[no-any-return]

    @property
    def has_time(self) -> bool:
        return bool(self.clock["count"][0])

    @property
    def item_rows(self) -> int:
        """How many rows items have taken up to this event. The ids may be ahead of it, by the rest of a run."""
        return self._item_rows.item(0)  # type: ignore[no-any-return]

    def count_item_event(self, row: int) -> int:
        """Returns the event's position in the stream."""
        position, interactions, item_events, item_rows = self.totals.item(0)
        self.totals[0] = (position + 1, interactions, item_events + 1, max(item_rows, row + 1))
        return int(position + 1)

    def books(self, touches: int) -> Books:
        """The arrays, with room to record this many touches. They hold until anything else changes the facts."""
        users, config = self.users, self.config
        users.histories.make_room(touches * (2 * config.max_history + 4))
        users.seen.make_room(touches * (2 * config.max_seen + 4))
        return Books(
            self.totals,
            self.clock,
            self.catalogue.table,
            users.active,
            users.histories.lists,
            users.seen.lists,
            self.feedback.weights,
            config.max_history,
            config.max_seen,
        )

    def state(self) -> State:
        return {
            "catalogue": self.catalogue.state(),
            "users": self.users.state(),
            "types": self.feedback.names,
            "event_ids": self.event_ids.state(),
            "clock": self.clock,
            "totals": self.totals,
        }

    def restore(self, state: State) -> None:
        self.catalogue.restore(state["catalogue"])
        self.users.restore(state["users"])
        self.feedback = Feedback(self.config.feedback, state["types"])
        self.event_ids.restore(state["event_ids"])
        self.clock[:], self.totals[:] = state["clock"], state["totals"]


@inline
def record(books: Books, urn: Urn, touch: Record, step: Record) -> bool:
    """Enter a touch. If it is a positive one, describe it in `step` and return True."""
    weight = books.weights[touch.type]
    _enter(books, touch)
    if weight > 0:
        _take_step(books, urn, touch, step)
    elif weight < 0:
        see(books.seen, touch.user_row, touch.item_row, touch.type, books.weights, books.max_seen)
    return bool(weight > 0)


@inline
def _enter(books: Books, touch: Record) -> None:
    totals, clock = books.totals[0], books.clock[0]
    totals.position += 1
    totals.interactions += 1
    time = clock.now
    if not np.isnan(touch.time):
        time = touch.time
        see_interaction(clock, time)

    item = books.items[touch.item_row]
    if item.status == UNUSED:
        item.status, item.born, item.expires = LIVE, UNDATED, np.inf
        totals.item_rows = max(totals.item_rows, touch.item_row + 1)
    item.born = min(item.born, max(time, clock.now))
    item.active = books.active[touch.user_row] = totals.position

    event = books.histories.values[push(books.histories, touch.user_row, books.max_history)]
    event.item_row, event.type, event.time = touch.item_row, touch.type, time


@inline
def _take_step(books: Books, urn: Urn, touch: Record, step: Record) -> None:
    tally, weight = urn.tally[0], books.weights[touch.type]
    tally.steps += 1
    step.serial, step.now = tally.steps, books.clock[0].now
    step.user_row, step.item_row = touch.user_row, touch.item_row
    typical = tally.typical_weight if tally.typical_weight > 0 else weight
    seen = values_of(books.seen, touch.user_row)
    step.history_length = latest_liked(seen, books.weights, typical, step.history, step.strengths)

    gain = see(books.seen, touch.user_row, touch.item_row, touch.type, books.weights, books.max_seen)
    step.gain, step.fresh, step.negative_count = gain / typical, gain == weight, 0
    if gain > 0:
        draw_negatives(urn, step, values_of(books.seen, touch.user_row))
    if step.fresh:
        meet(urn, touch.item_row, weight)
