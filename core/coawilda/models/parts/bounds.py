"""Checks of the rows that callers hand to a model. Kernels check no index, so a bad row would read stray memory."""

import numpy as np

from coawilda.data.context import CONTEXT_CODES
from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.jit import inline, kernel
from coawilda.steps import HISTORY, STEP, Query, Steps

ANY_USER = 2**31  # the limit for a model that keeps nothing by user


def checked_row(row: int, limit: int) -> int:
    if not 0 <= row < limit:
        raise IndexError(f"row {row} is outside the {limit} rows that the model has room for")
    return int(row)


def checked_rows(rows: Rows, limit: int) -> Rows:
    """`rows`, with the type and layout that kernels are compiled for."""
    rows = np.ascontiguousarray(rows, np.int32)
    if rows.ndim != 1:
        raise ValueError(f"expected a flat array of rows, not one of shape {rows.shape}")
    if not _all_below(rows, limit):
        raise IndexError(f"a row is outside the {limit} rows that the model has room for")
    return rows


def checked_history(query: Query, limit: int, depth: int = HISTORY) -> tuple[Rows, Floats]:
    """The latest `depth` items of a query's history, and their strengths."""
    if len(query.history) != len(query.strengths):
        raise ValueError(f"a history of {len(query.history)} items came with {len(query.strengths)} strengths")
    return checked_rows(query.history[:depth], limit), np.ascontiguousarray(query.strengths[:depth], np.float32)


def checked_query(query: Query, limit: int) -> Query:
    """For a signal, which may read all of it."""
    history, strengths = checked_history(query, limit)
    if not _query_fits(query.seen, query.shown, query.context, limit):
        raise IndexError(f"a query is outside the {limit} items that the signal has room for")
    return query._replace(history=history, strengths=strengths, dislikes=checked_rows(query.dislikes, limit))


def check_steps(steps: Steps, users: int, items: int) -> None:
    if steps.dtype != STEP or steps.ndim != 1:
        raise ValueError("steps must be a flat array of coawilda.steps.STEP")
    if not _steps_fit(steps, users, items):
        raise IndexError(f"a step is outside the {users} users and {items} items that the model has room for")


@inline
def _are_below(rows: Rows, count: int, limit: int) -> bool:
    if not 0 <= count <= len(rows):
        return False
    highest = np.uint32(0)
    for place in range(count):
        highest = max(highest, np.uint32(rows[place]))  # unsigned, so that a negative row is too high as well
    return count == 0 or bool(highest < limit)


@kernel
def _all_below(rows: Rows, limit: int) -> bool:
    return _are_below(rows, len(rows), limit)


@kernel
def _query_fits(seen: Array, shown: Array, context: Array, limit: int) -> bool:
    fit = True
    for had in seen:
        fit &= 0 <= had.item_row < limit
    for entry in shown:
        fit &= 0 <= entry.item_row < limit
    for code in context:
        fit &= code < CONTEXT_CODES
    return fit


@kernel
def _steps_fit(steps: Steps, users: int, items: int) -> bool:
    fit = True
    for step in steps:
        fit &= (step.serial >= 0) & (0 <= step.user_row < users) & (0 <= step.item_row < items)
        fit &= _are_below(step.history, step.history_length, items)
        fit &= _are_below(step.following, step.following_length, items)
        fit &= _are_below(step.negatives, step.negative_count, items)
    return fit
