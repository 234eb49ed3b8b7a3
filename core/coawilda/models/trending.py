"""Recent popularity: the trending list, and what any model falls back on."""

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.leaders import BOARD, LEADERS, fill, leaders_of, promote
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
        # The highest levels. Once one falls or goes, only a scan can tell which takes its place.
        self._boards, self._needs_scan = np.zeros(1, BOARD), True

    @compiled
    def learn(self, steps: Steps) -> None:
        levels, boards, half_life = self.levels, self._boards, self._half_life
        for step in steps:
            if step.gain > 0:
                before = levels[step.item_row]
                levels[step.item_row] = raised(before, step.now / half_life, step.gain)
                if levels[step.item_row] < before:
                    self._needs_scan = True
                if not self._needs_scan:  # a scan starts the board afresh
                    promote(boards, 0, step.item_row, before, levels[step.item_row])

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        levels, time, scores = self.levels, query.now / self._half_life, np.empty(len(candidates), np.float32)
        for place in range(len(candidates)):
            scores[place] = log_count(levels[np.uint32(candidates[place])], time)
        return scores

    @compiled
    def can_score(self, query: Query) -> bool:
        return True

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        """Only rows that beat all others, so that a short list gives exactly what a scan would."""
        if width >= LEADERS:
            return None
        if self._needs_scan:
            self._scan()
        rows = leaders_of(self._boards, width + query.seen_count)
        scores, count = self.score(query, rows), 0
        for place in range(len(rows)):
            rows[count] = rows[place]
            count += scores[place] > scores[-1]
        return rows[:count]

    def contributions(self, query: Query, candidates: Rows, places: Rows) -> list[dict[str, float]]:
        counts = np.exp2(self.score(query, candidates))
        return [{"trending": lift} for lift in (counts[places] - counts.mean()).tolist()]

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self._needs_scan = True

    def _scan(self) -> None:
        fill(self._boards[0], self.levels)
        self._needs_scan = False
