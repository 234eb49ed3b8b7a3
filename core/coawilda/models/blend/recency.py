"""How new an item is, how lately it was touched, and how popular it is over several spans."""

from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Rows, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.leaders import BOARD, drop, leaders_of, promote
from coawilda.kernels.numeric import ONE, ZERO, rough_log2
from coawilda.models.base import Params
from coawilda.models.blend.signal import Signal
from coawilda.models.decay import believed, lead_of, raised
from coawilda.native.methods import compiled
from coawilda.steps import STRANGER, Query, Steps

_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86400.0
# Half-lives. Those in steps suit a stream of any pace; those in seconds follow the daily and weekly round.
_STEPS = (40.0, 600.0, 10_000.0, 1e7)
_SECONDS = (_HOUR, _DAY, 14 * _DAY)
_LEVELS = len(_STEPS) + len(_SECONDS)
_BOARDS = (1, 2, 5)  # the levels whose leaders are proposed; a last board holds the newest items

_TRACE = np.dtype(
    [
        ("born", np.float64),
        ("touched", np.float64),
        ("born_serial", np.int64),  # 0 for an item not yet met
        ("touched_serial", np.int64),
        ("levels", np.float64, (_LEVELS,)),
    ]
)
_VISIT = np.dtype([("time", np.float64), ("serial", np.int64)])


class Recency(Signal):
    features: ClassVar = {
        "age": -0.3,
        "idle time": -0.3,
        "age in steps": -0.3,
        "idle steps": -0.3,
        **{f"popularity over {steps:g} steps": 0.3 for steps in _STEPS},
        **{f"popularity over {seconds / _HOUR:g} hours": 0.3 for seconds in _SECONDS},
        # The same for all candidates: they let the network tell a session under way from a return.
        "user's idle time": 0.0,
        "user's idle steps": 0.0,
        "user's seen items": 0.0,
    }
    per_user = ("visits",)
    per_item = ("traces",)

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.traces = np.zeros(0, _TRACE)
        self.visits = np.zeros(0, _VISIT)
        self.boards = np.zeros(len(_BOARDS) + 1, BOARD)

    def add_item(self, item_row: int, born: float, serial: int) -> None:
        _date(self.traces, self.boards, item_row, born, serial + 1)

    @compiled
    def learn(self, steps: Steps) -> None:
        traces, visits, boards = self.traces, self.visits, self.boards
        for step in steps:
            row = step.item_row
            trace, visit = traces[row], visits[step.user_row]
            if trace.born_serial == 0 or trace.born > step.now + _DAY:
                _date(traces, boards, row, step.now, step.serial)
            visit.time, visit.serial = step.now, step.serial
            trace.touched, trace.touched_serial = step.now, step.serial + 1
            if step.gain == 0:
                continue
            for level in range(_LEVELS):
                before = trace.levels[level]
                trace.levels[level] = raised(before, _time_at(level, step.now, step.serial), step.gain)
                for board in range(len(_BOARDS)):
                    if _BOARDS[board] == level:
                        promote(boards, board, row, before, trace.levels[level])

    @compiled
    def describe(self, query: Query, candidates: Rows, out: Table) -> None:
        _describe_items(self.traces, query.now, query.serial + 1, candidates, out)
        idle_time = idle_steps = 0.0
        if query.user_row != STRANGER:
            visit = self.visits[query.user_row]
            idle_time, idle_steps = query.now - visit.time, query.serial - visit.serial
        for feature, length in enumerate((idle_time / _MINUTE, float(idle_steps), float(query.seen_count))):
            values, value = out[4 + _LEVELS + feature], _span(length)
            for place in range(len(candidates)):
                values[place] = value

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        return leaders_of(self.boards, width + query.seen_count // 4)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        drop(self.boards, gone)


@kernel
def _date(traces: Array, boards: Array, row: int, born: float, serial: int) -> None:
    trace = traces[row]
    promote(boards, len(_BOARDS), row, trace.born, born)
    trace.born = born
    if trace.born_serial == 0:
        trace.born_serial = trace.touched_serial = serial
    if trace.touched_serial == trace.born_serial:
        trace.touched = born


@inline
def _time_at(level: int, now: float, serial: int) -> float:
    """The time on a level's own clock, in half-lives."""
    return serial / _STEPS[level] if level < len(_STEPS) else now / _SECONDS[level - len(_STEPS)]


@inline
def _span(length: float | np.float32) -> np.float32:
    """A duration or count as a feature."""
    return rough_log2(ONE + max(np.float32(length), ZERO)) * np.float32(0.25)


@inline
def _describe_items(traces: Array, now: float, serial: int, candidates: Rows, out: Table) -> None:
    for place in range(len(candidates)):
        trace = traces[np.uint32(candidates[place])]
        out[0, place] = now - trace.born
        out[1, place] = now - trace.touched
        out[2, place] = serial - trace.born_serial
        out[3, place] = serial - trace.touched_serial
        for level in range(_LEVELS):
            out[4 + level, place] = lead_of(trace.levels[level], _time_at(level, now, serial))
    # Apart from the gathering above, so that these loops vectorise.
    for feature in range(4):
        values, unit = out[feature], np.float32(1 / _MINUTE if feature < 2 else 1)
        for place in range(len(candidates)):
            values[place] = _span(values[place] * unit)
    for feature in range(4, 4 + _LEVELS):
        values = out[feature]
        for place in range(len(candidates)):
            values[place] = believed(values[place], np.float32(-4)) * np.float32(0.25)
