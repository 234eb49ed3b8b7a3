"""What models are given: steps to learn from, and queries to answer. Both speak of rows, never of ids."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Layout, Rows, record_type

HISTORY = 32
MOST_NEGATIVES = 96

# One positive interaction, with the facts as they stood just before it.
STEP = record_type(
    [
        ("serial", np.int64),  # counts steps from 1; a good key for `numeric.scramble`
        ("now", np.float64),  # stream time, this step included
        ("user_row", np.int32),
        ("item_row", np.int32),
        ("fresh", np.bool_),  # the user had not had the item
        ("gain", np.float32),  # how much more they like it now: 1 for a typical fresh step, 0 for a plain repeat
        ("history_length", np.int32),
        ("negative_count", np.int32),
        ("history", np.int32, (HISTORY,)),  # the latest distinct items they liked, newest first
        ("strengths", np.float32, (HISTORY,)),  # their feedback weights, where 1 is typical
        ("negatives", np.int32, (MOST_NEGATIVES,)),  # items they have not had, if the step has gain
    ],
    align=True,
)
Steps: TypeAlias = Annotated[Array, Layout(STEP)]

STRANGER = -1


class Query(NamedTuple):
    """Someone who wants a list."""

    user_row: int  # STRANGER for a guest, or for a user who has liked nothing
    history: Rows  # as in a step
    strengths: Floats
    now: float
    serial: int  # steps so far
    seen_count: int = 0
    repeats: Rows | None = None  # if the list may hold seen items: one row for each time they had one, oldest first
