"""The baseline that knows nothing."""

import numpy as np

from coawilda.kernels.arrays import Floats, Rows
from coawilda.kernels.numeric import random_unit, scramble
from coawilda.models.base import Model
from coawilda.native.methods import compiled
from coawilda.steps import Query, Steps


class Random(Model):
    """A score is a hash of the seed, the step, the user and the item, so lists vary and reads change nothing."""

    is_personal = False

    @compiled
    def learn(self, steps: Steps) -> None:
        pass

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        key = scramble(query.serial + (self._config.seed << 31), query.user_row)
        scores = np.empty(len(candidates), np.float32)
        for place in range(len(candidates)):
            scores[place] = random_unit(key, candidates[place])
        return scores

    @compiled
    def can_score(self, query: Query) -> bool:
        return True
