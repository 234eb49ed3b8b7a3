"""The baseline that knows nothing."""

import numpy as np

from coawilda.arrays import Floats, Rows
from coawilda.jit import kernel
from coawilda.models.base import Model
from coawilda.numeric import random_unit, scramble
from coawilda.steps import Query, Steps


class Random(Model):
    """A score is a hash of the seed, the step, the user and the item, so lists vary and reads change nothing."""

    is_personal = False

    def learn(self, steps: Steps) -> None:
        pass

    def score(self, query: Query, candidates: Rows) -> Floats:
        scores = np.empty(len(candidates), np.float32)
        _score(query.serial + (self._config.seed << 31), query.user_row, candidates, scores)
        return scores

    def can_score(self, query: Query) -> bool:
        return True


@kernel
def _score(step_key: int, user_row: int, candidates: Rows, scores: Floats) -> None:
    key = scramble(step_key, user_row)
    for place in range(len(candidates)):
        scores[place] = random_unit(key, candidates[place])
