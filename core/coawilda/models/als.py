"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008), retrained as in "Alpenglow"."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Doubles, Floats, Record, Rows, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.ragged import Lists, push, values_of
from coawilda.models.base import Params
from coawilda.models.parts.factors import Factors, capped, new_descent, start
from coawilda.models.parts.partners import new_lists
from coawilda.models.parts.schedule import begins, new_schedule
from coawilda.models.parts.settings import Dimension, Pace, Passes, Period, searched
from coawilda.models.parts.tables import LIMIT
from coawilda.steps import Query, Steps

_SPREAD = 0.01
_USERS, _ITEMS = 0, 1

_SWEEP = record_type(
    [
        ("confidence", np.float64),
        ("penalty", np.float64),
        ("max_row_events", np.int64),
        ("rows", np.int64, (2,)),  # how many users and items have had events
        ("row", np.int64),  # the next to solve
        ("credit", np.int64),  # events that may still be visited at this step; a long row leaves a debt
    ]
)


class AlsParams(Params):
    dimension: Dimension = 10
    confidence: Annotated[float, searched(1, 80, "α: how much more an event weighs than a zero.", ge=0, le=1e4)] = 5
    penalty: Annotated[float, searched(0.01, 100, "λ: the weight of squared lengths.", ge=1e-4, le=1e6)] = 3
    period_hours: Period = 24
    passes: Passes = 3
    pace: Pace = 2000
    max_row_events: int = Field(default=10_000, ge=1, le=100_000, description="Events kept per user, and per item.")


class Side(NamedTuple):
    """The users or the items."""

    factors: Floats
    events: Lists  # `item_row` is the row on the other side, so among the items' events it is a user
    gram: Doubles  # Σ x xᵀ over the factors, as of their last sweep


class Als(Factors):
    """Minimises Σ c (r − P·Q)² + λ|P|² + λ|Q|² over all pairs, with r = 1 and c = 1 + α for an event, and otherwise
    r = 0 and c = 1. A pass solves for each user with the items held still, and then the other way about:

        P = (QᵀQ + Σ α Q Qᵀ + λI)⁻¹ Σ (1 + α) Q,   with the sums over the user's items
    """

    Params = AlsParams
    per_user = ("users", "user_events")
    per_item = ("items", "item_events")

    def __init__(self, params: AlsParams, config: Config) -> None:
        super().__init__(params, config, params.dimension)
        self.user_events, self.item_events = new_lists(), new_lists()
        self.grams = np.zeros((2, params.dimension, params.dimension))
        self.schedule = new_schedule(params.period_hours, params.passes, params.pace)
        self.sweep = np.array([(params.confidence, params.penalty, params.max_row_events, (0, 0), 0, 0)], _SWEEP)
        self._start = new_descent(params.dimension, 0, (0, 0), _SPREAD, config.seed)

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        for events in (self.user_events, self.item_events):
            events.make_room(len(steps) * (2 * self._params.max_row_events + 4))
        users = Side(self.users, self.user_events.lists, self.grams[_USERS])
        items = Side(self.items, self.item_events.lists, self.grams[_ITEMS])
        _learn(users, items, self.schedule, self.sweep, self._start, steps)

    def can_score(self, query: Query) -> bool:
        return self._is_started(query.user_row)

    def merge_users(self, user_row: int, source_row: int) -> None:
        super().merge_users(user_row, source_row)
        own, incoming = self.user_events[user_row], self.user_events[source_row]
        incoming = incoming[~np.isin(incoming["item_row"], own["item_row"])]
        for item_row in incoming["item_row"].tolist():
            owners = self.item_events[item_row]["item_row"]
            owners[owners == source_row] = user_row
        self.user_events.assign(user_row, np.concatenate([incoming, own])[-self._params.max_row_events :])
        rows = self.sweep["rows"][0]
        rows[_USERS] = max(rows[_USERS], user_row + 1)

    def forget_users(self, rows: Rows) -> None:
        super().forget_users(rows)
        gone = np.zeros(len(self.users), np.bool_)
        gone[rows] = True
        self.item_events.remove_items(gone)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self.user_events.remove_items(gone)


@kernel
def _learn(users: Side, items: Side, schedules: Array, sweeps: Array, starts: Array, steps: Steps) -> None:
    schedule, sweep = schedules[0], sweeps[0]
    for step in steps:
        if step.gain > 0:
            start(items.factors, step.item_row, starts[0], step.serial)
            _note(users.events, step.user_row, step.item_row, step, sweep.max_row_events)
            _note(items.events, step.item_row, step.user_row, step, sweep.max_row_events)
            sweep.rows[_USERS] = max(sweep.rows[_USERS], step.user_row + 1)
            sweep.rows[_ITEMS] = max(sweep.rows[_ITEMS], step.item_row + 1)
        if begins(schedule, step):
            schedule.left = 2 * schedule.passes  # sweeps, of the users and the items in turn
        sweep.credit = min(sweep.credit, 0) + schedule.pace
        while schedule.left > 0 and sweep.credit > 0:
            turn = schedule.left % 2
            side, other = (users, items) if turn == _USERS else (items, users)
            schedule.left -= _advance(side, other, sweep, sweep.rows[turn])


@kernel
def _note(events: Lists, row: int, other_row: int, step: Record, limit: int) -> None:
    if not step.fresh:
        for event in values_of(events, row):
            if event.item_row == other_row:
                event.weight += capped(step.gain)
                return
    event = events.values[push(events, row, limit)]
    event.item_row, event.weight = other_row, capped(step.gain)


@kernel
def _advance(side: Side, other: Side, sweep: Record, rows: int) -> bool:
    """Solve rows until the credit runs out. Returns whether the sweep is over."""
    size = len(side.gram)
    system, solution = np.empty((size, size)), np.empty(size)
    if sweep.row == 0:
        side.gram.fill(0)
    while sweep.row < rows:
        if sweep.credit <= 0:
            return False
        events = values_of(side.events, sweep.row)
        _pose(events, other, sweep, system, solution)
        _solve(system, solution, sweep.penalty)
        factor = side.factors[sweep.row]
        for i in range(size):
            factor[i] = max(-LIMIT, min(solution[i], LIMIT)) if abs(solution[i]) < np.inf else 0
            for j in range(i + 1):
                side.gram[i, j] += np.float64(factor[i]) * factor[j]
        sweep.row += 1
        sweep.credit -= len(events) + size
    sweep.row = 0
    return True


@inline
def _pose(events: Array, other: Side, sweep: Record, system: Doubles, target: Doubles) -> None:
    """The lower triangle of a row's normal equations, and their right side."""
    size, factors = len(target), other.factors
    for i in range(size):
        target[i] = 0
        for j in range(i + 1):
            system[i, j] = other.gram[i, j]
        system[i, i] += sweep.penalty
    for event in events:
        row, extra = np.uint32(event.item_row), sweep.confidence * event.weight
        for i in range(size):
            target[i] += (1 + extra) * factors[row, i]
            scaled = extra * factors[row, i]
            for j in range(i + 1):
                system[i, j] += scaled * factors[row, j]


@inline
def _solve(system: Doubles, vector: Doubles, least_pivot: float) -> None:
    """By Cholesky's method, in place. No true pivot is below λ, so that is the floor for rounding errors."""
    size = len(vector)
    for i in range(size):
        for j in range(i + 1):
            rest = system[i, j]
            for k in range(j):
                rest -= system[i, k] * system[j, k]
            system[i, j] = np.sqrt(max(rest, least_pivot)) if i == j else rest / system[j, j]
        for k in range(i):
            vector[i] -= system[i, k] * vector[k]
        vector[i] /= system[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            vector[i] -= system[k, i] * vector[k]
        vector[i] /= system[i, i]
