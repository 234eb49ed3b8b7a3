"""Incremental item-based neighbours: "Knni" in the CoAWILDA paper, after Miranda and Jorge (2009)."""

from coawilda.config import Config
from coawilda.models.base import Params
from coawilda.models.parts.pairs import Pairs
from coawilda.models.parts.settings import Neighbourhood


class KnnParams(Params):
    neighbours: Neighbourhood = 300


class Knn(Pairs):
    """The cosine of two items' sets of users U, summed over the history:

        sim(i, j) = |Uᵢ ∩ Uⱼ| / √(|Uᵢ| |Uⱼ|),   score(j) = Σᵢ sim(i, j)

    To bound the cost of a step, a history is a user's latest 32 items, both for counting and for scoring.
    """

    Params = KnnParams

    def __init__(self, params: KnnParams, config: Config) -> None:
        super().__init__(params, config, decay=1, kept=params.neighbours, both_ways=True, cosine=True)
