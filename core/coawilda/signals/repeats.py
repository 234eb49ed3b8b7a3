"""Having an item again: how often and how lately the user had it, and whether people come back to it."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Rows, Table, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import ZERO, rough_log2
from coawilda.kernels.structs import struct
from coawilda.models.component import Params
from coawilda.signals.base import Signal, log_feature
from coawilda.signals.sums import best_reached
from coawilda.steps import Query, Selection, Steps

_HOUR = 3600.0
_DEPTH = 1000  # of the seen items that are retrieved from
# An item's steps; those that were repeats; those that followed the item itself; and the repeats after an hour or
# more, with the sum of the logs of their gaps.
_HABIT = record_type([(name, "f4") for name in ("steps", "repeats", "at_once", "returns", "log_gaps")])
_FEATURES = 11


@struct
class RepeatArrays(NamedTuple):
    habits: Array
    overall: Array  # the same over all items
    places: Rows  # scratch, all zeros between calls: each item's place among the user's seen items, from 1

    @kernel
    def learn(self, steps: Steps) -> None:
        for step in steps:
            for habit in (self.habits[step.item_row], self.overall[0]):
                keep = np.float32(0.9999)
                is_return = not step.fresh and _HOUR <= step.gap < np.inf
                if step.weight > 0:
                    habit.steps = keep * habit.steps + 1
                    habit.repeats = keep * habit.repeats + (not step.fresh)
                    habit.at_once = keep * habit.at_once + (
                        step.history_length > 0 and step.history[0] == step.item_row
                    )
                    habit.returns = keep * habit.returns + is_return
                    habit.log_gaps = keep * habit.log_gaps + (np.log2(step.gap / _HOUR) if is_return else 0.0)

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        count = min(len(query.seen), _DEPTH) if query.include_seen else 0
        rows, merits = np.empty(count, np.int32), np.empty(count, np.float32)
        for back in range(count):
            entry = query.seen[len(query.seen) - 1 - back]
            rows[back], merits[back] = entry.item_row, float(entry.count) ** 2 / (1 + back) + 1e4 * (back < 16)
        has_repeats = self.overall[0].repeats > 0.01 * self.overall[0].steps
        return best_reached(merits, rows, selection, 2 * width if has_repeats else 16)

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        if not query.include_seen:
            return 0
        habits, places = self.habits, self.places
        seen, overall, events, had = query.seen, self.overall[0], 0, 0
        for place in range(len(seen)):
            places[seen[place].item_row] = place + 1
            events, had = events + int(seen[place].count), had + (seen[place].count > 0)
        user_rate = (events - had + 2 * (overall.repeats + 1) / (overall.steps + 4)) / (events + 2)
        for feature in range(_FEATURES):
            for place in range(len(candidates)):
                out[feature, place] = ZERO
        for place in range(len(candidates)):
            found = places[np.uint32(candidates[place])]
            if found == 0:
                continue
            entry, habit, back = seen[found - 1], habits[candidates[place]], len(seen) - found
            hours = max(query.now - entry.time, 0.0) / _HOUR
            usual_log_gap = (habit.log_gaps + 3 * overall.log_gaps / (overall.returns + 1)) / (habit.returns + 3)
            out[0, place] = 1
            out[1, place] = rough_log2(max(entry.count, 1)) * 0.5
            out[2, place] = log_feature(100 / (back + 1))
            out[3, place] = back == 0
            out[4, place] = back == 1
            out[5, place] = log_feature(60 * hours)
            out[6, place] = min(rough_log2(1 + hours) - usual_log_gap, 0.0) * 0.25  # below 0 until it is due
            out[7, place] = _lift(habit.repeats, habit.steps, overall.repeats / (overall.steps + 1))
            out[8, place] = _lift(habit.at_once, habit.steps, overall.at_once / (overall.steps + 1)) * (back == 0)
            out[9, place] = rough_log2(user_rate) * 0.5
            out[10, place] = log_feature(len(seen))
        for place in range(len(seen)):
            places[seen[place].item_row] = 0
        return _FEATURES


@inline
def _lift(count: float, steps: float, usual: float) -> float:
    return float(rough_log2((count + 2) / (steps * usual + 2)))


class Repeats(Signal):
    """It speaks only in lists that may hold seen items. It learns whether a site's users come back, and to what."""

    priors: ClassVar = {
        "had before": 0.5,
        "times had": 1.0,
        "had lately": 0.2,
        "had last": 0.0,
        "had second to last": 0.0,
        "time since": 0.0,
        "not yet due": 0.3,
        "the item's repeats": 0.3,
        "the item follows itself": 0.3,
        "the user's repeats": 0.3,
        "the user's seen items": 0.0,
    }
    per_item = ("habits", "_places")
    saved = ("habits", "overall")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.habits, self.overall, self._places = np.zeros(0, _HABIT), np.zeros(1, _HABIT), np.zeros(0, np.int32)

    def arrays(self) -> RepeatArrays:
        return RepeatArrays(self.habits, self.overall, self._places)
