"""Calls to a model that may be anyone's, with checks on what it answers. Kernels rely on those blindly."""

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Floats, Rows, Table
from coawilda.models.base import Model
from coawilda.steps import STRANGER, Query, Steps

_LIMIT = float(np.finfo(np.float32).max) / 16  # leaves room to add and average


def teach(model: Model, steps: Steps) -> None:
    """Models hear nothing of likings that are taken back."""
    is_liking = steps["weight"] >= 0
    if count := np.count_nonzero(is_liking):
        model.learn(steps if count == len(steps) else steps[is_liking])


def scores_by(model: Model, query: Query, candidates: Rows) -> Floats:
    scores = np.asarray(model.score(query, candidates))
    if scores.shape != candidates.shape:
        raise ValueError(f"{type(model).__name__} gave {scores.shape} scores for {len(candidates)} candidates")
    return np.fmin(np.fmax(scores, np.float32(-_LIMIT)), np.float32(_LIMIT)).astype(np.float32, copy=False)


def proposals_of(model: Model, query: Query, width: int) -> Rows:
    """Empty if it has none."""
    proposed = model.propose(query, width)
    if proposed is None or len(proposed) == 0:
        return NO_ROWS
    rows = np.asarray(proposed).reshape(-1)
    if rows.min() < 0 or rows.max() >= query.item_rows:
        raise IndexError("a model proposed a row that no item has")
    return rows.astype(np.int32)


def likeness_by(model: Model, query: Query, rows: Rows, others: Rows) -> dict[str, Table]:
    """Each of the model's measures, with a line for each of `rows` and a column for each of `others`."""
    tables: dict[str, Table] = {}
    for place in range(len(rows)):
        about = Query(STRANGER, rows[place : place + 1], np.ones(1, np.float32), query.now, query.serial, 1)
        for name, values in model.likeness(about._replace(item_rows=query.item_rows), others).items():
            tables.setdefault(name, np.zeros((len(rows), len(others)), np.float32))[place] = np.nan_to_num(values)
    return tables
