"""Recent popularity: the trending list, and what any model falls back on."""

from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.clock import SLACK
from coawilda.kernels.arrays import Array, Floats, Record, Rows, record_type
from coawilda.kernels.decay import log_count, raised
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.leaders import BOARD, LEADERS, fill, leaders_of, promote
from coawilda.kernels.structs import struct
from coawilda.models.base import Model, Params
from coawilda.models.parts.bounds import ANY_USER, check_steps, checked_rows
from coawilda.steps import EVERYTHING, Query, Selection, Steps

_COLD = -1000.0  # the score of an item with no events; one with any never scores this low
_COUNT = record_type([("level", "f8"), ("touched", "f8")])


@inline
def renewed_weight(step: Record, gap: float) -> float:
    """What a step adds to a fading count, given the gap to the user's other event on the item, in half-lives.

    A repeat only tops up what has faded since. So a weekly purchase counts in full, and refreshing a page adds nothing.
    """
    if step.fresh or step.weight < 0:
        return float(step.weight)
    return float(step.gain + (step.weight - step.gain) * (1 - 2.0 ** -min(gap, 60.0)))


@struct
class TrendingArrays(NamedTuple):
    counts: Array
    boards: Array
    needs_scan: Array  # once a level falls or goes, only a scan can tell which takes its place on the board
    half_life: float


@kernel
def count_steps(trending: TrendingArrays, steps: Steps) -> None:
    for step in steps:
        count = trending.counts[step.item_row]
        before = level = count.level
        if level == 0:
            count.touched = step.time
        elif count.touched > step.now + SLACK and step.time < count.touched - SLACK and not step.is_late:
            level, count.touched = level - (count.touched - step.now) / trending.half_life, step.now  # a wrong clock's
        amount = renewed_weight(step, step.gap / trending.half_life) * step.typical_weight
        count.level, count.touched = (
            raised(level, step.time / trending.half_life, amount),
            max(count.touched, step.time),
        )
        board = trending.boards[0]
        if count.level < before and (board.length < LEADERS or before >= board.keys[LEADERS // 2]):
            trending.needs_scan[0] = True
        if not trending.needs_scan[0]:
            promote(trending.boards, np.int64(0), np.int64(step.item_row), before, count.level)  # type: ignore[arg-type]


@kernel
def trending_scores(counts: Array, now: float, half_life: float, candidates: Rows) -> Floats:
    scores = np.empty(len(candidates), np.float32)
    for place in range(len(candidates)):
        count = counts[np.uint32(candidates[place])]
        lead = log_count(count.level, max(now, count.touched) / half_life)
        if lead < -100:  # squeezed, so that long-idle items keep their order
            lead = -100 - np.log(-lead / 100) if count.level else _COLD
        scores[place] = lead * np.log(2)
    return scores


class Trending(Model):
    """The score is the log of the number of users who took to an item, weighted by feedback and faded by age."""

    per_item = ("counts",)
    is_personal = False

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.counts = np.zeros(0, _COUNT)
        self._half_life = config.trending_half_life_hours * 3600.0
        self._boards, self._needs_scan = np.zeros(1, BOARD), np.ones(1, np.bool_)

    def arrays(self) -> TrendingArrays:
        return TrendingArrays(self.counts, self._boards, self._needs_scan, self._half_life)

    def learn(self, steps: Steps) -> None:
        check_steps(steps, ANY_USER, len(self.counts))
        count_steps(self.arrays(), steps)

    def can_score(self, query: Query) -> bool:
        return True

    def propose(self, query: Query, width: int) -> Rows | None:
        return self.leaders(query, EVERYTHING, width)

    def leaders(self, query: Query, selection: Selection, width: int) -> Rows:
        """Only rows that beat all others, so that a short list gives exactly what a scan would."""
        if self._needs_scan[0]:
            fill(self._boards[0], self.counts["level"][: query.item_rows])
            self._needs_scan[0] = False
        rows = leaders_of(self._boards, min(width + query.seen_count, LEADERS // 2), selection.mask)
        scores = self.score(query, rows)
        return rows[scores > scores[-1]] if len(rows) else rows

    def score(self, query: Query, candidates: Rows) -> Floats:
        return trending_scores(self.counts, query.now, self._half_life, checked_rows(candidates, len(self.counts)))

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self._needs_scan[0] = True
