"""Turns recorded interactions into steps, and draws their negatives: items that the user could have chosen."""

from typing import NamedTuple

import numpy as np

from coawilda.data.clock import lateness
from coawilda.data.facts import Change, FactArrays, record, row_end, time_of
from coawilda.data.histories import Liking, is_recorded, whole_seconds
from coawilda.errors import InputError
from coawilda.kernels.arrays import Array, Record, Rows, State, grown, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import random_below, random_unit
from coawilda.kernels.ragged import values_of
from coawilda.kernels.structs import struct
from coawilda.models.trending import TrendingArrays, count_steps
from coawilda.pipeline.query import latest_liked
from coawilda.steps import FOLLOWING, MOST_NEGATIVES, STEP, Steps

_RECENT = 1 << 16
_TRIES_PER_NEGATIVE = 3
_DAY = 86400

_TALLY = record_type([("steps", "i8"), ("met", "i8"), ("recent", "i8"), ("typical_weight", "f8")])


@struct
class SamplerArrays(NamedTuple):
    tally: Array
    met: Rows  # every item that has had a step
    is_met: Array
    recent: Rows  # a ring of the latest fresh steps' items
    marks: Array  # scratch: the serial of the last step that ruled each item out
    trend: Steps  # scratch, of one step
    uniform: int
    popular: int
    seed: int


class Sampler:
    """Each step gets `uniform` negatives from all items met so far, then `popular` ones by recent popularity."""

    def __init__(self, uniform: int, popular: int, seed: int) -> None:
        if uniform + popular > MOST_NEGATIVES:
            raise InputError(f"a step carries at most {MOST_NEGATIVES} negatives, not {uniform + popular}")
        tally, recent = np.zeros(1, _TALLY), np.zeros(_RECENT, np.int32)
        met, is_met, marks = np.zeros(0, np.int32), np.zeros(0, np.bool_), np.zeros(0, np.int64)
        self.arrays = SamplerArrays(tally, met, is_met, recent, marks, np.zeros(1, STEP), uniform, popular, seed)
        self._steps = tally["steps"]

    @property
    def serial(self) -> int:
        return self._steps.item(0)  # type: ignore[no-any-return]

    def reserve(self, items: int) -> None:
        old = self.arrays
        self.arrays = old._replace(
            met=grown(old.met, items), is_met=grown(old.is_met, items), marks=grown(old.marks, items)
        )

    def forget(self, gone: Array) -> None:
        arrays = self.arrays
        arrays.is_met[: len(gone)] &= ~gone
        for name, rows in (("met", arrays.met), ("recent", arrays.recent)):
            held = rows[: arrays.tally[name][0]]
            kept = held[~gone[held]]
            held[:] = 0
            rows[: len(kept)] = kept
            arrays.tally[name] = len(kept)

    def state(self) -> State:
        tally, met, _, recent, *_ = self.arrays
        return {"tally": tally, "met": met[: tally["met"][0]], "recent": recent[: tally["recent"][0]]}

    def restore(self, state: State) -> None:
        arrays = self.arrays
        arrays.tally[:] = state["tally"]
        arrays.met[: len(state["met"])] = state["met"]
        arrays.is_met[state["met"]] = True
        arrays.recent[: len(state["recent"])] = state["recent"]


@kernel
def take_steps(
    facts: FactArrays, sampler: SamplerArrays, trending: TrendingArrays, touches: Array, showings: Array, steps: Steps
) -> int:
    """Record touches, and describe in `steps` those that add a liking or take one back. Returns how many do."""
    count, end, feedback = 0, 0, facts.histories.feedback
    while end < len(touches):
        start, end = end, row_end(touches, end)
        touch, step = touches[start], steps[count]
        touch.is_retry = touch.tag != 0 and is_recorded(
            values_of(facts.histories.events, touch.user_row), touch.item_row, touch.time, touch.tag
        )
        if touch.is_retry:
            continue
        weight = 0.0 if touch.is_erasure else float(feedback[touch.type].weight)
        if weight > 0:
            _describe_past(facts, touch, step)
        change = record(facts, touches[start:end], showings[start:end])
        liking = change.liking
        if liking.is_added or liking.taken_back > 0:
            _describe(facts, sampler, touch, change, weight if liking.is_added else -liking.taken_back, step)
            count += 1
        if liking.trend != 0:
            _count_trend(facts.clock[0], trending, sampler.trend, touch.item_row, liking)
    return count


@inline
def _count_trend(clock: Record, trending: TrendingArrays, steps: Steps, item_row: int, liking: Liking) -> None:
    """The history tells exactly how the count changes, so it is passed on as a fresh step, which counts in full."""
    step = steps[0]
    step.item_row, step.weight, step.typical_weight, step.fresh = item_row, liking.trend, 1.0, True
    step.now, step.time, step.is_late = clock.now, liking.trend_time, lateness(clock, liking.trend_time) > 0
    count_steps(trending, steps)


@inline
def _describe_past(facts: FactArrays, touch: Record, step: Record) -> None:
    seen, time = values_of(facts.histories.seen, touch.user_row), whole_seconds(time_of(facts.clock, touch))
    cut = len(seen)
    while cut and seen[cut - 1].time > time:
        cut -= 1
    step.history_length = latest_liked(seen[:cut], facts.histories.feedback, step.history, step.strengths)
    step.following_length = 0
    for place in range(cut, len(seen)):
        if step.following_length == FOLLOWING or seen[place].time - time > _DAY:
            break
        step.following[step.following_length] = seen[place].item_row
        step.following_length += seen[place].count > 0


@inline
def _describe(
    facts: FactArrays, sampler: SamplerArrays, touch: Record, change: Change, weight: float, step: Record
) -> None:
    """A negative `weight` is taken back, as of the date when it was counted."""
    tally, liking = sampler.tally[0], change.liking
    typical = tally.typical_weight if tally.typical_weight > 0 else abs(weight)
    tally.steps += weight > 0
    step.serial, step.now, step.clicked_slot = tally.steps, facts.clock[0].now, change.clicked_slot
    step.user_row, step.item_row = touch.user_row, touch.item_row
    step.time = change.time if weight > 0 else liking.other_time
    step.gap, step.is_late = abs(change.time - liking.other_time), lateness(facts.clock[0], step.time) > 0
    step.weight, step.typical_weight = min(weight / typical, 1e6), typical
    step.gain = min(max(min(liking.after - liking.before, weight), 0.0) / typical, 1e6)
    step.fresh, step.negative_count = weight > 0 and liking.before == 0, 0
    for index in range(len(touch.context)):
        step.context[index] = touch.context[index]
    if weight < 0:
        step.history_length, step.following_length = 0, 0
    if step.gain > 0:
        _draw_negatives(sampler, step, values_of(facts.histories.seen, touch.user_row))
    if step.fresh:
        _meet(sampler, touch.item_row, weight)


@inline
def _draw_negatives(sampler: SamplerArrays, step: Record, seen: Array) -> None:
    """Draw with replacement. A user who has had nearly everything gets fewer."""
    tally, marks, wanted = sampler.tally[0], sampler.marks, sampler.uniform + sampler.popular
    if tally.recent == 0 or wanted == 0:
        return
    for place in range(len(seen)):
        marks[np.uint32(seen[place].item_row)] = step.serial

    key, count = step.serial + (sampler.seed << 31), 0
    for attempt in range(_TRIES_PER_NEGATIVE * wanted):
        if count < sampler.uniform:
            row = sampler.met[random_below(tally.met, key, attempt)]
        else:  # cubed, so that the last hour weighs more than an hour last week
            back = int(min(tally.recent, _RECENT) * random_unit(key, attempt) ** 3)
            row = sampler.recent[(tally.recent - 1 - back) % _RECENT]
        step.negatives[count] = row
        count += marks[row] != step.serial
        if count == wanted:
            break
    step.negative_count = count


@inline
def _meet(sampler: SamplerArrays, item_row: int, weight: float) -> None:
    tally = sampler.tally[0]
    if not sampler.is_met[item_row]:
        sampler.is_met[item_row] = True
        sampler.met[tally.met] = item_row
        tally.met += 1
    sampler.recent[tally.recent % _RECENT] = item_row
    tally.recent += 1
    tally.typical_weight += (weight - tally.typical_weight) / min(tally.recent, _RECENT)
