"""Users and items as vectors P and Q, scored by P·Q, and the gradient step on the squared error of one pair."""

import math
from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Record, Rows, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import ONE, ZERO, random_unit
from coawilda.models.base import Model, Params
from coawilda.models.parts.bounds import ANY_USER, check_steps, checked_row, checked_rows
from coawilda.models.parts.tables import row_dot, row_mix, table
from coawilda.steps import STRANGER, Query, Steps

_USUAL_WIDTH = 16
_MOST_WEIGHT = np.float32(3)  # so that one event cannot outweigh all that came before

_DESCENT = record_type(
    [
        ("rate", np.float32),
        ("user_keep", np.float32),  # 1 − ηλ
        ("item_keep", np.float32),
        ("spread", np.float32),
        ("dimension", np.int64),
        ("negatives", np.int64),  # in the blend, a step carries more than this model asked for
        ("seed", np.int64),
    ]
)


def new_descent(
    dimension: int, rate: float, penalties: tuple[float, float], spread: float, seed: int, negatives: int = 0
) -> Array:
    """The settings of gradient descent, as kernels take them. `penalties` are the user's λ and the item's."""
    keeps = (1 - rate * penalty for penalty in penalties)
    return np.array([(rate, *keeps, spread, dimension, negatives, seed << 31)], _DESCENT)


class Factors(Model):
    """A factor is all zeros until its user or item is first learned from."""

    per_user: ClassVar[tuple[str, ...]] = ("users",)
    per_item: ClassVar[tuple[str, ...]] = ("items",)

    def __init__(self, params: Params, config: Config, dimension: int) -> None:
        super().__init__(params, config)
        self.users, self.items = table(dimension), table(dimension)

    def score(self, query: Query, candidates: Rows) -> Floats:
        if query.user_row == STRANGER:
            return np.zeros(len(candidates), np.float32)
        return products(self.users, query.user_row, self.items, candidates)

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        row, candidates = query.history.item(0), checked_rows(candidates, len(self.items))
        cosines = products(self.items, row, self.items, candidates)
        _to_cosines(self.items, row, candidates, cosines)
        return {"factors": cosines}

    def merge_users(self, user_row: int, source_row: int) -> None:
        super().merge_users(user_row, source_row)
        if "users" in self.per_user:
            both = self.users[[user_row, source_row]]
            self.users[user_row] = both.sum(axis=0) / max(1, int(both.any(axis=1).sum()))

    def _is_started(self, user_row: int) -> bool:
        return user_row != STRANGER and bool(self.users[user_row, 0])

    def _check(self, steps: Steps) -> None:
        check_steps(steps, len(self.users) if self.per_user else ANY_USER, len(self.items))


def closeness_to_one(scores: Floats) -> Floats:
    """A model that has only ever seen ones ranks by how near it comes to 1, from either side."""
    closeness: Floats = -np.abs(scores - ONE)
    return closeness


def products(users: Floats, user_row: int, items: Floats, candidates: Rows) -> Floats:
    """P·Q for one row of `users` and each candidate."""
    if users.shape[1] != items.shape[1]:
        raise ValueError(f"factors of {users.shape[1]} and {items.shape[1]} elements have no product")
    scores = np.empty(len(candidates), np.float32)
    fill_products(users, checked_row(user_row, len(users)), items, checked_rows(candidates, len(items)), scores)
    return scores


@kernel
def fill_products(users: Floats, user_row: int, items: Floats, candidates: Rows, scores: Floats) -> None:
    if users.shape[1] == items.shape[1] == _USUAL_WIDTH:  # the same loop, which the compiler can now unroll
        _multiply(users, user_row, items, candidates, scores)
    else:
        _multiply(users, user_row, items, candidates, scores)


@inline
def _multiply(users: Floats, user_row: int, items: Floats, candidates: Rows, scores: Floats) -> None:
    for place in range(len(candidates)):
        scores[place] = row_dot(users, user_row, items, candidates[place])


@kernel
def _to_cosines(items: Floats, row: int, candidates: Rows, overlaps: Floats) -> None:
    """Divide products by lengths, in place. Opposites are no more alike than strangers."""
    own = row_dot(items, row, items, row)
    for place in range(len(candidates)):
        lengths = np.sqrt(own * row_dot(items, candidates[place], items, candidates[place]))
        overlaps[place] = max(overlaps[place], ZERO) / max(lengths, np.float32(1e-12))


@inline
def capped(weight: np.float32) -> np.float32:
    return min(weight, _MOST_WEIGHT)


@inline
def start(factors: Floats, row: int, descent: Record, key: int) -> None:
    """Draw a factor from N(0, spread² I), unless it has been started."""
    if factors[row, 0] == 0 and row_dot(factors, row, factors, row) == 0:
        _draw(factors[row, : descent.dimension], descent.spread, key + descent.seed)


@kernel
def _draw(factor: Floats, spread: np.float32, key: int) -> None:
    for place in range(len(factor)):
        radius = math.sqrt(-2 * math.log(1 - random_unit(key, -1 - 2 * place)))
        factor[place] = spread * radius * math.cos(2 * math.pi * random_unit(key, -2 - 2 * place))


@inline
def stride_of(
    users: Floats, user_row: int, items: Floats, item_row: int, target: np.float32, rate: np.float32
) -> np.float32:
    """η(target − P·Q), cut where that step would carry P·Q past the target, which is how descent diverges."""
    reach = rate * (row_dot(users, user_row, users, user_row) + row_dot(items, item_row, items, item_row))
    stride = rate * (target - row_dot(users, user_row, items, item_row))
    return stride / reach if reach > ONE else stride


@inline
def descend(
    users: Floats, user_row: int, items: Floats, item_row: int, target: np.float32, weight: np.float32, descent: Record
) -> None:
    """e = target − P·Q;  P ← P + η(w e Q − λP);  Q ← Q + η(w e P − λQ)"""
    stride = stride_of(users, user_row, items, item_row, target, descent.rate * weight)
    row_mix(users, user_row, descent.user_keep, items, item_row, stride)
    # P has already moved by stride × Q. Taking that out again gives Q the gradient at the same point.
    row_mix(items, item_row, descent.item_keep - stride * stride, users, user_row, stride)


@inline
def descend_step(users: Floats, user_row: int, items: Floats, step: Record, descent: Record) -> None:
    """Pull a step's negatives towards 0, then its item towards 1."""
    start(items, step.item_row, descent, 3 * step.serial)
    for index in range(min(step.negative_count, descent.negatives)):
        descend(users, user_row, items, step.negatives[index], ZERO, ONE, descent)
    descend(users, user_row, items, step.item_row, ONE, capped(step.gain), descent)


@inline
def learn_step(users: Floats, items: Floats, step: Record, descent: Record) -> None:
    if step.gain > 0:
        start(users, step.user_row, descent, 3 * step.serial + 1)
        descend_step(users, step.user_row, items, step, descent)


@kernel
def learn_online(users: Floats, items: Floats, descents: Array, steps: Steps) -> None:
    for step in steps:
        learn_step(users, items, step, descents[0])
