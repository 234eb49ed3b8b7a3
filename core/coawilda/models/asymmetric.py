"""Asymmetric factors (Paterek 2007), online and with a decay, as in "Alpenglow"."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.jit import kernel
from coawilda.kernels.numeric import ONE
from coawilda.models.base import Params
from coawilda.models.parts.bounds import checked_history, checked_row
from coawilda.models.parts.factors import Factors, capped, descend_step, new_descent, products, start
from coawilda.models.parts.settings import Decay, Dimension, Negatives, Penalty, Rate, Spread
from coawilda.models.parts.tables import row_mix, table
from coawilda.steps import HISTORY, STRANGER, Query, Steps

# The rows of the scratch table.
_PROFILE, _CHANGE = 0, 1


class AsymmetricParams(Params):
    dimension: Dimension = 48
    rate: Rate = 0.17
    penalty: Penalty = 0.0
    spread: Spread = 0.04
    negatives: Negatives = 40
    decay: Decay = 0.85


class Profiles(NamedTuple):
    """What a user's profile is made from, and in."""

    users: Floats  # P, which only SVD++ has
    history_items: Floats  # Y
    shares: Floats  # see `_shares`
    scratch: Floats


class Asymmetric(Factors):
    """A user has no factor. Their profile T is made of a second factor Y of each item in their history, newest first:

        T = Σₖ γᵏ Yₖ / √(Σₖ γᵏ),   score = T·Q

    T and Q take the steps of `factor`. What T has gained then goes to each Yₖ, times its share in T.
    """

    Params = AsymmetricParams
    per_user: ClassVar[tuple[str, ...]] = ()
    per_item = ("items", "history_items")

    def __init__(self, params: AsymmetricParams, config: Config, own_share: float = 0) -> None:
        super().__init__(params, config, params.dimension)
        self.history_items = table(params.dimension)
        self._scratch = table(params.dimension, 2)
        self._shares = _shares(params.decay, own_share)
        self._descent = new_descent(
            params.dimension, params.rate, (params.penalty,) * 2, params.spread, config.seed, params.negatives
        )

    def negatives(self) -> tuple[int, int]:
        return self._params.negatives, 0

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        _learn(self._profiles(), self.items, self._descent, steps)

    def score(self, query: Query, candidates: Rows) -> Floats:
        has_own = self.per_user and query.user_row != STRANGER
        user_row = checked_row(query.user_row, len(self.users)) if has_own else STRANGER
        _build_profile(self._profiles(), user_row, *checked_history(query, len(self.items)))
        return products(self._scratch, _PROFILE, self.items, candidates)

    def can_score(self, query: Query) -> bool:
        return len(query.history) > 0

    def _profiles(self) -> Profiles:
        return Profiles(self.users, self.history_items, self._shares, self._scratch)


def _shares(decay: float, own_share: float) -> Floats:
    """For each length of history, the share in T of each item in it, and last, that of the user's own factor."""
    weights = np.tril(np.ones((HISTORY + 1, HISTORY)), -1) * decay ** np.arange(HISTORY)
    weights *= (1 - own_share) / np.sqrt(np.maximum(weights.sum(axis=1, keepdims=True), 1))
    return np.column_stack([weights, np.full(HISTORY + 1, own_share)]).astype(np.float32)


@kernel
def _learn(profiles: Profiles, items: Floats, descents: Array, steps: Steps) -> None:
    users, history_items, shares, scratch = profiles
    descent = descents[0]
    for step in steps:
        if step.gain == 0:
            continue
        length = step.history_length
        start(history_items, step.item_row, descent, 3 * step.serial + 2)
        _build_profile(profiles, np.int64(step.user_row), step.history[:length], step.strengths[:length])

        row_mix(scratch, _CHANGE, ONE, scratch, _PROFILE, -ONE)
        descend_step(scratch, _PROFILE, items, step, descent)
        row_mix(scratch, _CHANGE, ONE, scratch, _PROFILE, ONE)

        if shares[length, -1] > 0:
            row_mix(users, step.user_row, ONE, scratch, _CHANGE, shares[length, -1])
        for index in range(length):
            share = shares[length, index] * min(step.strengths[index], ONE)
            row_mix(history_items, step.history[index], ONE, scratch, _CHANGE, share)


@kernel
def _build_profile(profiles: Profiles, user_row: int | np.int64, history: Rows, strengths: Floats) -> None:
    """Leaves T in the scratch table, and zeros in its other row."""
    users, history_items, shares, scratch = profiles
    length = len(history)
    scratch.fill(0)
    if shares[length, -1] > 0 and user_row != STRANGER:
        row_mix(scratch, _PROFILE, ONE, users, int(user_row), shares[length, -1])
    for index in range(length):
        row_mix(scratch, _PROFILE, ONE, history_items, history[index], shares[length, index] * capped(strengths[index]))
