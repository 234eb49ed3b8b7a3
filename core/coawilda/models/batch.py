"""Periodic batch factorisation, alone and with online updates: section 4 and Algorithm 1 of "Alpenglow"."""

from typing import Annotated

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats
from coawilda.kernels.jit import kernel
from coawilda.models.base import Params
from coawilda.models.parts.factors import learn_step, new_descent
from coawilda.models.parts.replay import Past, Replaying, remember, replay
from coawilda.models.parts.schedule import begins, new_schedule
from coawilda.models.parts.settings import (
    Dimension,
    Negatives,
    Pace,
    Passes,
    Penalty,
    Period,
    Rate,
    Spread,
    StoredEvents,
    searched,
)
from coawilda.steps import Query, Steps


class BatchParams(Params):
    dimension: Dimension = 10
    rate: Rate = 0.07
    penalty: Penalty = 0.005
    spread: Spread = 0.05
    negatives: Negatives = 20
    period_hours: Period = 168
    passes: Passes = 9
    pace: Pace = 500
    max_events: StoredEvents = 1_000_000


class BatchOnlineParams(BatchParams):
    online_rate: Annotated[float, searched(0.02, 0.5, "The learning rate of online updates.", gt=0, le=1)] = 0.2


class Batch(Replaying):
    """The loss and the update of `factor`, but only in retrainings, which visit the stored events in random order."""

    Params = BatchParams

    def __init__(self, params: BatchParams, config: Config) -> None:
        super().__init__(params, config, params.dimension, params.max_events)
        self.schedule = new_schedule(params.period_hours, params.passes, params.pace)
        self._descent = self._descent_at(params.rate)
        self._online_descents = self._descent[:0]

    def learn(self, steps: Steps) -> None:
        self._check(steps)
        _learn(self.users, self.items, self._past(steps), self.schedule, self._descent, self._online_descents, steps)

    def can_score(self, query: Query) -> bool:
        return self._is_started(query.user_row)

    def _descent_at(self, rate: float) -> Array:
        params = self._params
        penalties = (params.penalty,) * 2
        return new_descent(params.dimension, rate, penalties, params.spread, self._config.seed, params.negatives)


class BatchOnline(Batch):
    """Like `batch`, and the same factors also learn each event as it comes, at a higher rate."""

    Params = BatchOnlineParams

    def __init__(self, params: BatchOnlineParams, config: Config) -> None:
        super().__init__(params, config)
        self._online_descents = self._descent_at(params.online_rate)

    def negatives(self) -> tuple[int, int]:
        return self._params.negatives, 0


@kernel
def _learn(
    users: Floats, items: Floats, past: Past, schedules: Array, descents: Array, online_descents: Array, steps: Steps
) -> None:
    """`online_descents` is empty for a model that learns only in retrainings."""
    schedule = schedules[0]
    for step in steps:
        remember(past, step)
        if begins(schedule, step):
            schedule.left = schedule.passes * min(step.serial, len(past.events))
        visits = min(schedule.left, schedule.pace)
        schedule.left -= visits
        replay(users, items, past, descents[0], step.serial, visits)
        if len(online_descents):
            learn_step(users, items, step, online_descents[0])
