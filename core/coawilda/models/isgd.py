"""Incremental matrix factorisation: section 3.3 of the CoAWILDA paper, after Vinagre, Jorge and Gama (2014)."""

from coawilda.config import Config
from coawilda.kernels.arrays import Floats, Rows
from coawilda.models.base import Params
from coawilda.models.parts.factors import Factors, closeness_to_one, learn_online, new_descent
from coawilda.models.parts.settings import Dimension, Penalty, Rate, Spread
from coawilda.steps import Query, Steps


class IsgdParams(Params):
    dimension: Dimension = 50
    rate: Rate = 0.01
    user_penalty: Penalty = 0.02
    item_penalty: Penalty = 0.02
    spread: Spread = 0.1


class Isgd(Factors):
    """Learns from positives alone, and ranks by the closeness of P·Q to 1. For each interaction:

    e = 1 − P·Q;   P ← P + η(e Q − λᵤ P);   Q ← Q + η(e P − λᵢ Q)
    """

    Params = IsgdParams

    def __init__(self, params: IsgdParams, config: Config) -> None:
        super().__init__(params, config, params.dimension)
        self._descent = new_descent(
            params.dimension, params.rate, (params.user_penalty, params.item_penalty), params.spread, config.seed
        )

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        learn_online(self.users, self.items, self._descent, steps)

    def score(self, query: Query, candidates: Rows) -> Floats:
        return closeness_to_one(super().score(query, candidates))
