"""Asymmetric factors (Paterek 2007), online and with a decay, as in "Alpenglow"."""

from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Floats, Rows
from coawilda.kernels.jit import inline
from coawilda.kernels.numeric import ONE
from coawilda.models.base import Params
from coawilda.models.parts.factors import Factors, capped, descend_step, new_descent, products, start
from coawilda.models.parts.settings import Decay, Dimension, Negatives, Penalty, Rate, Spread
from coawilda.models.parts.tables import row_mix, table
from coawilda.native.methods import compiled
from coawilda.steps import HISTORY, STRANGER, Query, Steps

# The rows of the scratch table.
_TASTE, _CHANGE = 0, 1


class AsymmetricParams(Params):
    dimension: Dimension = 48
    rate: Rate = 0.17
    penalty: Penalty = 0.0
    spread: Spread = 0.04
    negatives: Negatives = 40
    decay: Decay = 0.85


class Asymmetric(Factors):
    """A user has no factor. Their taste T is made of a second factor Y of each item in their history, newest first:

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

    @compiled
    def learn(self, steps: Steps) -> None:
        users, items, history_items, scratch = self.users, self.items, self.history_items, self._scratch
        all_shares, descent = self._shares, self._descent[0]
        for step in steps:
            if step.gain == 0:
                continue
            user_row, length = step.user_row, step.history_length
            shares, history, strengths = all_shares[length], step.history[:length], step.strengths[:length]
            start(history_items, step.item_row, descent, 3 * step.serial + 2)
            _taste(scratch, users, history_items, shares, user_row, history, strengths)

            row_mix(scratch, _CHANGE, ONE, scratch, _TASTE, -ONE)
            descend_step(scratch, _TASTE, items, step, descent)
            row_mix(scratch, _CHANGE, ONE, scratch, _TASTE, ONE)

            if shares[-1] > 0:
                row_mix(users, user_row, ONE, scratch, _CHANGE, shares[-1])
            for index in range(length):
                row_mix(
                    history_items, history[index], ONE, scratch, _CHANGE, shares[index] * min(strengths[index], ONE)
                )

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        shares = self._shares[len(query.history)]
        _taste(self._scratch, self.users, self.history_items, shares, query.user_row, query.history, query.strengths)
        return products(self._scratch, _TASTE, self.items, candidates)

    @compiled
    def can_score(self, query: Query) -> bool:
        return len(query.history) > 0


def _shares(decay: float, own_share: float) -> Floats:
    """For each length of history, the share in T of each item in it, and last, that of the user's own factor."""
    weights = np.tril(np.ones((HISTORY + 1, HISTORY)), -1) * decay ** np.arange(HISTORY)
    weights *= (1 - own_share) / np.sqrt(np.maximum(weights.sum(axis=1, keepdims=True), 1))
    return np.column_stack([weights, np.full(HISTORY + 1, own_share)]).astype(np.float32)


@inline
def _taste(
    scratch: Floats,
    users: Floats,
    history_items: Floats,
    shares: Floats,
    user_row: int,
    history: Rows,
    strengths: Floats,
) -> None:
    scratch.fill(0)
    if shares[-1] > 0 and user_row != STRANGER:
        row_mix(scratch, _TASTE, ONE, users, user_row, shares[-1])
    for index in range(len(history)):
        row_mix(scratch, _TASTE, ONE, history_items, history[index], shares[index] * capped(strengths[index]))
