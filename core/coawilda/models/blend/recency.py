"""How new an item is, how lately it was touched, and how popular it is over several spans."""

from typing import ClassVar

import numpy as np

from coawilda.arrays import Array, Floats, Rows
from coawilda.config import Config
from coawilda.jit import inline, kernel
from coawilda.models.base import Params
from coawilda.models.blend.leaders import BOARD, drop, promote
from coawilda.models.blend.signal import Signal
from coawilda.models.decay import log_count, raised
from coawilda.numeric import ONE, ZERO, rough_log2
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

    def learn(self, steps: Steps) -> None:
        _learn(self.traces, self.visits, self.boards, steps)

    def describe(self, query: Query, candidates: Rows, out: Floats) -> None:
        moment = (query.now, query.serial + 1)
        _describe(self.traces, self.visits, moment, query.user_row, query.seen_count, candidates, out)

    def propose(self, query: Query, width: int) -> Rows:
        return _leaders(self.boards, width + query.seen_count // 4)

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


@kernel
def _learn(traces: Array, visits: Array, boards: Array, steps: Steps) -> None:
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


@inline
def _span(length: float | np.float32) -> np.float32:
    """A duration or count as a feature."""
    return rough_log2(ONE + max(np.float32(length), ZERO)) * np.float32(0.25)


@kernel
def _describe(
    traces: Array,
    visits: Array,
    moment: tuple[float, int],
    user_row: int,
    seen_count: int,
    candidates: Rows,
    out: Floats,
) -> None:
    now, serial = moment
    _describe_user(visits, user_row, now, serial - 1, seen_count, out)
    for place in range(len(candidates)):
        trace = traces[np.uint32(candidates[place])]
        out[0, place] = (now - trace.born) / _MINUTE
        out[1, place] = (now - trace.touched) / _MINUTE
        out[2, place] = serial - trace.born_serial
        out[3, place] = serial - trace.touched_serial
        for level in range(_LEVELS):
            out[4 + level, place] = log_count(trace.levels[level], _time_at(level, now, serial))
    # Apart from the gathering above, so that these loops vectorise.
    for feature in range(4):
        values = out[feature]
        for place in range(len(values)):
            values[place] = _span(values[place])
    for feature in range(4, 4 + _LEVELS):
        values = out[feature]
        for place in range(len(values)):
            values[place] = max(values[place], np.float32(-4)) * np.float32(0.25)


@inline
def _describe_user(visits: Array, user_row: int, now: float, serial: int, seen_count: int, out: Floats) -> None:
    idle_time = idle_steps = 0.0
    if user_row != STRANGER:
        idle_time, idle_steps = now - visits[user_row].time, serial - visits[user_row].serial
    for feature, length in enumerate((idle_time / _MINUTE, float(idle_steps), float(seen_count))):
        values, value = out[4 + _LEVELS + feature], _span(length)
        for place in range(len(values)):
            values[place] = value


@kernel
def _leaders(boards: Array, depth: int) -> Rows:
    rows = np.empty(len(boards) * depth, np.int32)
    count = 0
    for board in boards:
        for place in range(min(depth, board.length)):
            rows[count] = board.rows[place]
            count += 1
    return rows[:count]
