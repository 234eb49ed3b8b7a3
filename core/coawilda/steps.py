"""What models and signals are given: steps to learn from, and queries to answer. Both speak of rows, never of ids."""

from typing import NamedTuple

import numpy as np

from coawilda.data.context import CONTEXT_KEYS
from coawilda.data.exposure import SHOWN_ITEM
from coawilda.data.histories import SEEN_ITEM
from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows, record_type
from coawilda.kernels.flags import flagged_rows

HISTORY = 32
FOLLOWING = 8
MOST_NEGATIVES = 96
PAUSE = 1800.0  # seconds; a longer one ends a session

# One positive interaction, with the facts as they stood just before it. Signals also get a step, with a negative
# `weight` and no `gain`, when a liking is taken back.
STEP = record_type(
    [
        ("serial", "i8"),  # counts steps from 1; a good key for `numeric.scramble`
        ("now", "f8"),  # stream time, this step included
        ("time", "f8"),  # its own date, which is earlier in a backfill
        ("gap", "f8"),  # seconds between this and the user's nearest other event on the item; infinite for none
        ("user_row", "i4"),
        ("item_row", "i4"),
        ("fresh", "?"),  # the user had not had the item
        ("is_late", "?"),  # it belongs to a backfill
        ("gain", "f4"),  # how much more they like it now: 1 for a typical fresh step, 0 for a plain repeat
        ("weight", "f4"),  # of its type, where 1 is typical
        ("typical_weight", "f4"),  # what that 1 stands for
        ("clicked_slot", "i4"),  # the slot of the impression that it follows from, or -1
        ("history_length", "i4"),
        ("following_length", "i4"),
        ("negative_count", "i4"),
        ("history", "i4", (HISTORY,)),  # the latest distinct items that they liked before its date, newest first
        ("strengths", "f4", (HISTORY,)),  # how much, where 1 is typical of them
        ("following", "i4", (FOLLOWING,)),  # those of the day after its date that arrived before it, oldest first
        ("negatives", "i4", (MOST_NEGATIVES,)),  # items they have not had, if the step has gain
        ("context", "u2", (CONTEXT_KEYS,)),  # a code for each key and value, and then zeros
    ],
    align=True,
)
type Steps = Array

STRANGER = -1


class Query(NamedTuple):
    """Someone who wants a list."""

    user_row: int  # STRANGER for a guest, or for a user who has liked nothing
    history: Rows  # as in a step
    strengths: Floats
    now: float
    serial: int  # steps so far
    seen_count: int = 0
    include_seen: bool = False  # whether the list may hold what they have had
    # All that they have had, oldest first: `item_row`, and the `time`, strongest `type` and `count` of their events.
    seen: Array = np.zeros(0, SEEN_ITEM)
    dislikes: Rows = NO_ROWS  # newest first
    shown: Array = np.zeros(0, SHOWN_ITEM)  # what they were shown, latest last; see `data.exposure`
    context: Array = np.zeros(0, np.uint16)
    item_rows: int = 0  # how many rows items have

    @property
    def repeats(self) -> Rows | None:
        """If the list may hold seen items: one row for each time that they had one."""
        return np.repeat(self.seen["item_row"], self.seen["count"]) if self.include_seen else None


ANY_QUERY = Query(STRANGER, NO_ROWS, np.zeros(0, np.float32), 0.0, 0)  # shows numba the types


class Selection(NamedTuple):
    """The items that a list may draw on. With an empty `mask`, all."""

    mask: Array  # a flag for each row
    size: int  # how many are set

    @property
    def rows(self) -> Rows:
        """Those whose flag is set."""
        return flagged_rows(self.mask, self.size, 1)


EVERYTHING = Selection(np.zeros(0, np.bool_), 0)


# An impression, or the click on one, as signals count it.
OUTCOME = record_type(
    [
        ("time", "f8"),
        ("item_row", "i4"),
        ("expected", "f4"),  # the clicks that an average item would get from it; 0 for a click
        ("clicks", "f4"),
    ]
)
type Outcomes = Array
