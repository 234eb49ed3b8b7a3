"""Nearest neighbours with a decay, as in "Alpenglow"."""

from coawilda.config import Config
from coawilda.models.base import Params
from coawilda.models.parts.pairs import Pairs
from coawilda.models.parts.settings import BothWays, Decay, Neighbourhood


class NeighboursParams(Params):
    decay: Decay = 0.8
    neighbours: Neighbourhood = 300
    both_ways: BothWays = True


class Neighbours(Pairs):
    """Two items are alike if users take them close together. With d for the number of items that a user had between
    i and j, n(i) for the events of i, and hₖ for the history, newest first:

        sim(i, j) = Σ_users γᵈ / n(i),   score(j) = Σₖ γᵏ sim(hₖ, j)
    """

    Params = NeighboursParams

    def __init__(self, params: NeighboursParams, config: Config) -> None:
        super().__init__(params, config, decay=params.decay, kept=params.neighbours, both_ways=params.both_ways)
