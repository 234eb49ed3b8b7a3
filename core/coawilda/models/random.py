"""The baseline that knows nothing."""

import numpy as np

from coawilda.kernels.arrays import Floats, Rows
from coawilda.kernels.jit import kernel
from coawilda.kernels.numeric import random_unit, scramble
from coawilda.models.base import Model
from coawilda.steps import Query, Steps


class Random(Model):
    """A score is a hash of the seed, the step, the user and the item, so lists vary and reads change nothing."""

    is_personal = False

    def learn(self, steps: Steps) -> None:
        pass

    def score(self, query: Query, candidates: Rows) -> Floats:
        salted = query.serial + (self._config.seed << 31)
        return _hashes(salted, query.user_row, np.ascontiguousarray(candidates, np.int32))

    def can_score(self, query: Query) -> bool:
        return True


@kernel
def _hashes(serial: int, user_row: int, candidates: Rows) -> Floats:
    key, scores = scramble(serial, user_row), np.empty(len(candidates), np.float32)
    for place in range(len(candidates)):
        scores[place] = random_unit(key, candidates[place])
    return scores
