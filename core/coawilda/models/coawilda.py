"""Algorithm 1 of Al-Ghossein, Murena, Abdessalem, Barré and Cornuéjols (RecSys 2018), and its two variants."""

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Floats, Record, Rows
from coawilda.kernels.jit import inline
from coawilda.kernels.numeric import ONE, ZERO, scramble
from coawilda.models.base import Params
from coawilda.models.parts.factors import Factors, capped, closeness_to_one, new_descent, products, start, stride_of
from coawilda.models.parts.settings import Penalty, Rate, Spread
from coawilda.models.parts.tables import row_mix, table
from coawilda.native.methods import compiled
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

    @compiled
    def add_item(self, item_row: int, born: float, serial: int) -> None:
        """Lines 4 and 5."""
        start(self.offsets, item_row, self._descent[0], scramble(serial, item_row))
        _join(self.items, self.topics, self.offsets, item_row)

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        self.topics[item_row, : len(mixture)] = mixture
        self.items[item_row] = self.topics[item_row] + self.offsets[item_row]

    @compiled
    def learn(self, steps: Steps) -> None:
        users, items, topics, offsets, descent = self.users, self.items, self.topics, self.offsets, self._descent[0]
        for step in steps:
            if step.gain > 0:
                start(offsets, step.item_row, descent, scramble(step.serial, step.item_row))  # if never posted
                _join(items, topics, offsets, step.item_row)
                stride = _move_user(users, items, step, descent)
                row_mix(offsets, step.item_row, descent.item_keep, users, step.user_row, stride)  # line 13
                _join(items, topics, offsets, step.item_row)  # line 14

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        return closeness_to_one(products(self.users, query.user_row, self.items, candidates))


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

    @compiled
    def learn(self, steps: Steps) -> None:
        users, items, descent = self.users, self.items, self._descent[0]
        for step in steps:
            if step.gain > 0:
                _move_user(users, items, step, descent)

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        return closeness_to_one(products(self.users, query.user_row, self.items, candidates))

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {}  # the likeness of topics is always counted


@inline
def _move_user(users: Floats, items: Floats, step: Record, descent: Record) -> np.float32:
    """Lines 8 to 12. Returns ηe, weighted by the feedback."""
    start(users, step.user_row, descent, step.serial)
    stride = stride_of(users, step.user_row, items, step.item_row, ONE, descent.rate * capped(step.gain))
    row_mix(users, step.user_row, descent.user_keep, items, step.item_row, stride)
    return stride


@inline
def _join(items: Floats, topics: Floats, offsets: Floats, row: int) -> None:
    row_mix(items, row, ZERO, topics, row, ONE)
    row_mix(items, row, ONE, offsets, row, ONE)
