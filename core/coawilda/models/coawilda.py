"""Algorithm 1 of Al-Ghossein, Murena, Abdessalem, Barré and Cornuéjols (RecSys 2018), and its two variants."""

from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Record, Rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import ONE, ZERO, scramble
from coawilda.models.base import Params
from coawilda.models.parts.bounds import checked_row
from coawilda.models.parts.factors import Factors, capped, closeness_to_one, new_descent, start, stride_of
from coawilda.models.parts.settings import Penalty, Rate, Spread
from coawilda.models.parts.tables import row_mix, table
from coawilda.steps import Query, Steps
from coawilda.topics.config import TopicConfig


class AwildaParams(Params):
    rate: Rate = 0.04
    user_penalty: Penalty = 0.01
    spread: Spread = 0.05


class CoAwildaParams(AwildaParams):
    item_penalty: Penalty = 0.1


class CoLdaParams(CoAwildaParams):
    rate: Rate = 0.05


class ItemTables(NamedTuple):
    factors: Floats  # Q
    topics: Floats  # θ
    offsets: Floats  # ε


class CoAwilda(Factors):
    """An item is its topic proportions plus a learned offset, Q = θ + ε. For each interaction:

        e = 1 − P·Q;   P ← P + η(e Q − λᵤ P);   ε ← ε + η(e P − λᵢ ε);   Q ← θ + ε

    Items rank by the closeness of P·Q to 1. K is the number of topics. P and ε start with deviation `spread`,
    because the printed variance of 1/λ drowns θ.
    """

    Params = CoAwildaParams
    per_item = ("items", "topics", "offsets")
    uses_text = True

    def __init__(self, params: CoAwildaParams, config: Config) -> None:
        count = config.topics.count
        super().__init__(params, config, count)
        self.topics, self.offsets = table(count), table(count)
        self._descent = new_descent(
            count, params.rate, (params.user_penalty, params.item_penalty), params.spread, config.seed
        )

    def add_item(self, item_row: int, born: float, serial: int) -> None:
        """Lines 4 and 5."""
        _add_item(self._tables(), self._descent, checked_row(item_row, len(self.items)), serial)

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        self.topics[item_row, : len(mixture)] = mixture
        self.items[item_row] = self.topics[item_row] + self.offsets[item_row]

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        _learn(self.users, self._tables(), self._descent, steps)

    def score(self, query: Query, candidates: Rows) -> Floats:
        return closeness_to_one(super().score(query, candidates))

    def _tables(self) -> ItemTables:
        return ItemTables(self.items, self.topics, self.offsets)


class CoLda(CoAwilda):
    """CoAWILDA on plain online LDA, which detects no drift."""

    Params = CoLdaParams

    def topic_config(self) -> TopicConfig:
        return self._config.topics.model_copy(update={"adaptive": False})


class AwildaAlone(Factors):
    """CoAWILDA without its collaborative part: Q = θ, and only P ← P + η(e θ − λᵤ P) is learned."""

    Params = AwildaParams
    uses_text = True

    def __init__(self, params: AwildaParams, config: Config) -> None:
        count = config.topics.count
        super().__init__(params, config, count)
        self._descent = new_descent(count, params.rate, (params.user_penalty, 0), params.spread, config.seed)

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        self.items[item_row, : len(mixture)] = mixture

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        _learn_users(self.users, self.items, self._descent, steps)

    def score(self, query: Query, candidates: Rows) -> Floats:
        return closeness_to_one(super().score(query, candidates))

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {}  # the likeness of topics is always counted


@kernel
def _add_item(items: ItemTables, descents: Array, row: int, serial: int) -> None:
    _start_item(items, descents[0], row, serial)


@kernel
def _learn(users: Floats, items: ItemTables, descents: Array, steps: Steps) -> None:
    descent = descents[0]
    for step in steps:
        if step.gain > 0:
            _start_item(items, descent, step.item_row, step.serial)  # in case it was never posted
            stride = _move_user(users, items.factors, step, descent)
            row_mix(items.offsets, step.item_row, descent.item_keep, users, step.user_row, stride)  # line 13
            _join(items, step.item_row)  # line 14


@kernel
def _learn_users(users: Floats, items: Floats, descents: Array, steps: Steps) -> None:
    for step in steps:
        if step.gain > 0:
            _move_user(users, items, step, descents[0])


@inline
def _start_item(items: ItemTables, descent: Record, row: int, serial: int) -> None:
    start(items.offsets, row, descent, scramble(serial, row))
    _join(items, row)


@inline
def _move_user(users: Floats, items: Floats, step: Record, descent: Record) -> np.float32:
    """Lines 8 to 12. Returns ηe, weighted by the feedback."""
    start(users, step.user_row, descent, step.serial)
    stride = stride_of(users, step.user_row, items, step.item_row, ONE, descent.rate * capped(step.gain))
    row_mix(users, step.user_row, descent.user_keep, items, step.item_row, stride)
    return stride


@inline
def _join(items: ItemTables, row: int) -> None:
    """Q ← θ + ε"""
    row_mix(items.factors, row, ZERO, items.topics, row, ONE)
    row_mix(items.factors, row, ONE, items.offsets, row, ONE)
