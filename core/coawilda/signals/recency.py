"""How new an item is, how lately it was touched, and how popular it is over several spans."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.clock import SLACK
from coawilda.kernels.arrays import Array, Record, Rows, Table, record_type
from coawilda.kernels.decay import log_count, raised
from coawilda.kernels.flags import flagged_rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.leaders import BOARD, drop, leaders_of, promote
from coawilda.kernels.numeric import rough_exp, wide
from coawilda.kernels.prefetching import prefetch_ahead
from coawilda.kernels.structs import struct
from coawilda.kernels.top_k import roughly_best
from coawilda.models.component import Params
from coawilda.models.trending import renewed_weight
from coawilda.signals.base import Signal, fill, log_feature
from coawilda.steps import PAUSE, Query, Selection, Steps

_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86400.0
# Half-lives. Those in ticks suit a stream of any pace; those in seconds follow the daily and weekly round.
_TICKS = (40.0, 600.0, 10_000.0, np.inf)
_SECONDS = (_HOUR, _DAY, 14 * _DAY)
_LEVELS = len(_TICKS) + len(_SECONDS)
_BOARDS = (1, 2, 5)  # the levels whose leaders are retrieved; a last board holds the newest items
_MOST_SCANNED = 20_000
_LN_4 = float(np.log(4))

_TRACE = record_type(
    [
        ("born", "f8"),
        ("touched", "f8"),
        ("born_tick", "f8"),
        ("touched_tick", "f8"),
        ("levels", "f8", (_LEVELS,)),
        ("is_met", "i4"),
        ("is_touched", "i4"),
    ]
)
# A tick is a step that did not come late. Late ones are placed among the ticks by the stream's mean pace.
_PACE = record_type([("tick", "f8"), ("now", "f8"), ("start", "f8")])


@struct
class RecencyArrays(NamedTuple):
    traces: Array
    boards: Array
    pace: Array

    @kernel
    def learn(self, steps: Steps) -> None:
        pace = self.pace[0]
        for step in steps:
            if step.weight > 0 and not step.is_late:
                pace.start = step.time if pace.tick == 0 else pace.start
                pace.tick, pace.now = pace.tick + 1, step.time
            row, trace = wide(step.item_row), self.traces[step.item_row]
            tick = _tick_at(pace, step.time) if step.is_late or step.weight < 0 else pace.tick
            if not trace.is_met or trace.born > step.now + _DAY:
                _date(self.traces, self.boards, row, step.time, tick)
            # An item touched after `now` was touched by a wrong clock, whose counts are brought back to the present.
            ahead = trace.touched - step.now if trace.is_touched and trace.touched > step.now + SLACK else 0.0
            if step.weight > 0 and (ahead or not trace.is_touched or step.time > trace.touched - SLACK):
                trace.touched, trace.touched_tick, trace.is_touched = step.time, tick, True
            for level in range(_LEVELS):
                before = trace.levels[level]
                if level < len(_TICKS):
                    amount = renewed_weight(step, step.gap * _rate(pace) / _TICKS[level])
                    trace.levels[level] = raised(before, tick / _TICKS[level], amount)
                else:
                    half_life = _SECONDS[level - len(_TICKS)]
                    amount = renewed_weight(step, step.gap / half_life)
                    trace.levels[level] = raised(max(before - ahead / half_life, 0), step.time / half_life, amount)
                for board in range(len(_BOARDS)):
                    if _BOARDS[board] == level and trace.levels[level] != before:
                        promote(self.boards, board, row, before, trace.levels[level])

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        depth = width + query.seen_count // 4
        rows = leaders_of(self.boards, depth, selection.mask)
        if len(selection.mask) == 0 or len(rows) >= depth:
            return rows
        # The boards hold too few of a small selection, so it is searched instead.
        sample = flagged_rows(
            selection.mask, min(selection.size, 2 * _MOST_SCANNED), 1 + selection.size // _MOST_SCANNED
        )
        traces, merits, tick = self.traces, np.empty(len(sample), np.float32), self.pace[0].tick
        for place in range(len(sample)):
            prefetch_ahead(traces, sample, place)
            trace = traces[np.uint32(sample[place])]
            popularity = max(log_count(trace.levels[2], tick / _TICKS[2]), log_count(trace.levels[3], 0.0) - 4, -8.0)
            merits[place] = rough_exp(np.float32(_LN_4 * min(popularity, 40.0)))
            merits[place] += _HOUR / (_HOUR + max(query.now - trace.born, 0.0))
        return np.concatenate((rows, roughly_best(merits, sample, 3 * depth)))

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        traces, count, tick = self.traces, len(candidates), self.pace[0].tick
        for place in range(count):
            prefetch_ahead(traces, candidates, place)
            trace = traces[np.uint32(candidates[place])]
            now = max(query.now, trace.touched)
            out[0, place] = (query.now - trace.born) * (1 / _MINUTE)
            out[1, place] = (query.now - trace.touched) * (1 / _MINUTE)
            out[2, place] = tick - trace.born_tick
            out[3, place] = tick - trace.touched_tick
            for level in range(len(_TICKS)):
                out[4 + level, place] = log_count(trace.levels[level], tick * (1 / _TICKS[level]))
            for level in range(len(_SECONDS)):
                lead = log_count(trace.levels[len(_TICKS) + level], now * (1 / _SECONDS[level]))
                out[4 + len(_TICKS) + level, place] = lead
        # Apart from the gathering above, so that these loops vectorise.
        for feature in range(4):
            for place in range(count):
                out[feature, place] = log_feature(out[feature, place])
        for feature in range(4, 4 + _LEVELS):
            for place in range(count):
                out[feature, place] = min(max(out[feature, place], np.float32(-4)), np.float32(32)) * np.float32(0.25)

        seen, session = query.seen, 0
        idle = query.now - seen[-1].time if len(seen) else 0.0
        while session < min(len(seen), 64) and (
            (query.now if session == 0 else seen[-session].time) <= seen[-session - 1].time + PAUSE
        ):
            session += 1
        fill(out, 4 + _LEVELS, count, log_feature(idle / _MINUTE))
        fill(out, 5 + _LEVELS, count, log_feature(session))
        fill(out, 6 + _LEVELS, count, log_feature(query.seen_count))
        return 7 + _LEVELS


class Recency(Signal):
    """Time is counted twice, in seconds and in events, so that it suits a busy site and a quiet one."""

    priors: ClassVar = {
        "age": -0.3,
        "idle time": -0.15,
        "age in events": -0.3,
        "idle events": -0.15,
        **{f"popularity over {ticks:g} events": 0.3 for ticks in _TICKS[:-1]},
        "popularity of all time": 0.1,
        **{f"popularity over {seconds / _HOUR:g} hours": 0.3 for seconds in _SECONDS},
        "user's idle time": 0.0,
        "user's session": 0.0,
        "user's seen items": 0.0,
    }
    is_echoed = True
    per_item = ("traces",)
    saved = ("traces", "boards", "pace")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.traces, self.pace = np.zeros(0, _TRACE), np.zeros(1, _PACE)
        self.boards = np.zeros(len(_BOARDS) + 1, BOARD)

    def arrays(self) -> RecencyArrays:
        return RecencyArrays(self.traces, self.boards, self.pace)

    def add_item(self, item_row: int, born: float, serial: int) -> None:
        _add_item(self.traces, self.boards, self.pace, item_row, born)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        drop(self.boards, gone)


@inline
def _rate(pace: Record) -> float:
    """Ticks a second."""
    return float(pace.tick / max(pace.now - pace.start, _HOUR))


@inline
def _tick_at(pace: Record, date: float) -> float:
    return float(pace.tick - min(max(pace.now - date - SLACK, 0.0) * _rate(pace), 1e9))


@kernel
def _add_item(traces: Array, boards: Array, paces: Array, row: int, born: float) -> None:
    _date(traces, boards, row, born, _tick_at(paces[0], born))


@inline
def _date(traces: Array, boards: Array, row: int, born: float, tick: float) -> None:
    trace = traces[row]
    promote(boards, len(boards) - 1, row, trace.born, born)
    trace.born, trace.born_tick, trace.is_met = born, min(tick, trace.born_tick) if trace.is_met else tick, True
    if not trace.is_touched:
        trace.touched, trace.touched_tick = born, trace.born_tick
