"""Item-to-item transitions, as in "Alpenglow"."""

from coawilda.config import Config
from coawilda.models.base import Params
from coawilda.models.parts.pairs import Pairs
from coawilda.models.parts.settings import BothWays, Neighbourhood


class TransitionParams(Params):
    neighbours: Neighbourhood = 500
    both_ways: BothWays = True


class Transition(Pairs):
    """With i for the user's last item, n(i) for its events, and C[i, j] for how often j came straight after it:

    score(j) = C[i, j] / n(i)
    """

    Params = TransitionParams

    def __init__(self, params: TransitionParams, config: Config) -> None:
        super().__init__(params, config, decay=0, kept=params.neighbours, both_ways=params.both_ways)
