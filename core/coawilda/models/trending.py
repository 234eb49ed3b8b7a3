"""Recent popularity: the trending list, and what any model falls back on."""

import numpy as np

from coawilda.arrays import Floats, Rows
from coawilda.config import Config
from coawilda.models.base import Model, Params
from coawilda.models.decay import log_count, raised
from coawilda.native.methods import compiled
from coawilda.steps import Query, Steps


class Trending(Model):
    """The score is log2 of the number of users who took to an item, weighted by feedback and faded by age."""

    per_item = ("levels",)
    is_personal = False

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.levels = np.zeros(0, np.float64)
        self._half_life = config.trending_half_life_hours * 3600.0

    @compiled
    def learn(self, steps: Steps) -> None:
        levels, half_life = self.levels, self._half_life
        for step in steps:
            if step.gain > 0:
                levels[step.item_row] = raised(levels[step.item_row], step.now / half_life, step.gain)

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        levels, time, scores = self.levels, query.now / self._half_life, np.empty(len(candidates), np.float32)
        for place in range(len(candidates)):
            scores[place] = log_count(levels[np.uint32(candidates[place])], time)
        return scores

    def can_score(self, query: Query) -> bool:
        return True

    def contributions(self, query: Query, candidates: Rows, places: Rows) -> list[dict[str, float]]:
        return [{"trending": count} for count in np.exp2(self.score(query, candidates[places])).tolist()]
