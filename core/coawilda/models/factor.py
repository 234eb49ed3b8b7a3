"""Online matrix factorisation: section 4 of Frigó, Pálovics, Kelen, Kocsis and Benczúr, "Alpenglow" (RecSys 2017)."""

from typing import Annotated

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats
from coawilda.kernels.jit import kernel
from coawilda.models.base import Params
from coawilda.models.parts.factors import learn_online, learn_step, new_descent
from coawilda.models.parts.replay import Past, Replaying, remember, replay
from coawilda.models.parts.settings import Dimension, Negatives, Penalty, Rate, Spread, StoredEvents, searched
from coawilda.steps import Steps


class FactorParams(Params):
    dimension: Dimension = 16
    rate: Rate = 0.25
    penalty: Penalty = 0.005
    spread: Spread = 0.05
    negatives: Negatives = 30
    replays: Annotated[int, searched(0, 4, "Past events that are learned again at each step.", ge=0, le=1000)] = 0
    max_events: StoredEvents = 1_000_000


class Factor(Replaying):
    """Gradient descent on (r − P·Q)² + λ|P|² + λ|Q|², where r is 1 for the item chosen and 0 for sampled negatives:

    e = r − P·Q;   P ← P + η(e Q − λP);   Q ← Q + η(e P − λQ)
    """

    Params = FactorParams

    def __init__(self, params: FactorParams, config: Config) -> None:
        super().__init__(params, config, params.dimension, params.max_events)
        self._replays = params.replays
        self._descent = new_descent(
            params.dimension, params.rate, (params.penalty,) * 2, params.spread, config.seed, params.negatives
        )

    def negatives(self) -> tuple[int, int]:
        return self._params.negatives, 0

    def online_arrays(self) -> tuple[Floats, Floats, Array] | None:
        """What `learn_online` takes, unless there is more to this model than that."""
        return (self.users, self.items, self._descent) if type(self) is Factor and not self._replays else None

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        if self._replays:
            _learn_with_replays(self.users, self.items, self._past(steps), self._descent, self._replays, steps)
        else:
            learn_online(self.users, self.items, self._descent, steps)


@kernel
def _learn_with_replays(users: Floats, items: Floats, past: Past, descents: Array, replays: int, steps: Steps) -> None:
    for step in steps:
        remember(past, step)
        replay(users, items, past, descents[0], step.serial, replays)
        learn_step(users, items, step, descents[0])
