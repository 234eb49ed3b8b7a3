"""An item's appeal, which is its clicks over those expected from its impressions, and the user's fatigue with it."""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.exposure import fatigue
from coawilda.kernels.arrays import Array, Record, Rows, Table, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.leaders import BOARD, drop, leaders_of, promote
from coawilda.kernels.numeric import ONE, ZERO, rough_exp, rough_log2, wide
from coawilda.kernels.simd import prefetch
from coawilda.kernels.structs import struct
from coawilda.models.component import Params
from coawilda.signals.base import Signal, fill, log_feature
from coawilda.steps import Outcomes, Query, Selection

_HALF_LIVES = (1200.0, 4 * 3600.0, 14 * 86400.0)
_SPANS = len(_HALF_LIVES)
_PRIOR_CLICKS = 1.0  # an item starts as if it had had this many, as expected
_MIDDLE = 1  # the span over which impressions are counted too
_APPEAL = record_type(
    [("time", "f8"), ("expected", "f4", (_SPANS,)), ("clicks", "f4", (_SPANS,)), ("impressions", "f4")]
)
_PROMINENCE = 3 * _SPANS  # the clicks expected of one impression: high in short lists and in first slots
_USER = _PROMINENCE + 1  # the first feature that depends on the user


@struct
class ExposureArrays(NamedTuple):
    appeal: Array
    boards: Array
    places: Rows  # scratch, all zeros between calls: each item's place among those shown to the user, from 1

    @kernel
    def observe(self, outcomes: Outcomes) -> None:
        appeal, boards = self.appeal, self.boards
        for outcome in outcomes:
            prefetch(appeal, outcome.item_row)
        for outcome in outcomes:
            item = appeal[outcome.item_row]
            before = _standing(item)
            _count(item, outcome)
            if _standing(item) != before:
                promote(boards, wide(0), wide(outcome.item_row), before, _standing(item))

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        return leaders_of(self.boards, 2 * width + len(query.shown), selection.mask)

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        appeal, places, shown, count = self.appeal, self.places, query.shown, len(candidates)
        if self.boards[0].length == 0 and len(shown) == 0:
            return 0
        for place in range(count):
            item = appeal[np.uint32(candidates[place])]
            out[_PROMINENCE, place] = (16 * item.expected[_MIDDLE] + 1) / (item.impressions + 1)
            for span in range(_SPANS):
                out[3 * span, place], out[3 * span + 1, place] = item.clicks[span], item.expected[span]
                out[3 * span + 2, place] = max(query.now - item.time, 0.0) * (-0.693 / _HALF_LIVES[span])
        prior = np.float32(_PRIOR_CLICKS)
        for first in range(0, _PROMINENCE, 3):
            for place in range(count):
                fade = rough_exp(max(out[first + 2, place], np.float32(-30)))
                clicks, expected = fade * out[first, place], fade * out[first + 1, place]
                out[first, place] = rough_log2((clicks + prior) / (expected + prior)) * np.float32(0.7)
                out[first + 1, place] = log_feature(np.float32(8) * expected)
                out[first + 2, place] = log_feature(np.float32(2) * clicks)
        for place in range(count):
            out[_PROMINENCE, place] = rough_log2(out[_PROMINENCE, place])

        clicks = 0
        for place in range(len(shown)):
            places[shown[place].item_row] = place + 1
            clicks += shown[place].is_clicked
        for place in range(count):
            found = places[np.uint32(candidates[place])]
            out[_USER, place] = out[_USER + 1, place] = out[_USER + 2, place] = out[_USER + 3, place] = ZERO
            if found and not shown[found - 1].is_clicked:
                entry = shown[found - 1]
                passes = fatigue(entry, query.now)
                out[_USER, place] = min(passes, 1.0)
                out[_USER + 1, place] = np.sqrt(min(passes, 64.0)) + min(passes, 64.0) / 16
                out[_USER + 2, place] = min(passes, 1.0) * log_feature(86400 / (max(query.now - entry.time, 0.0) + 60))
                out[_USER + 3, place] = min(passes, 1.0) * log_feature(entry.slot)
        for place in range(len(shown)):
            places[shown[place].item_row] = 0
        fill(out, _USER + 4, count, rough_log2((clicks + 1) / (len(shown) + 10) * 10) * 0.7)
        fill(out, _USER + 5, count, log_feature(len(shown)))
        return _USER + 6


@inline
def _count(item: Record, outcome: Record) -> None:
    is_later = outcome.time >= item.time or item.expected[-1] == 0
    for span in range(_SPANS):
        fade = rough_exp(np.float32(-min(abs(outcome.time - item.time) * (0.693 / _HALF_LIVES[span]), 30.0)))
        keep, share = (fade, ONE) if is_later else (ONE, fade)
        keep = ONE if outcome.time == item.time else keep
        item.expected[span] = keep * item.expected[span] + share * outcome.expected
        item.clicks[span] = keep * item.clicks[span] + share * outcome.clicks
        if span == _MIDDLE:
            item.impressions = keep * item.impressions + share * (outcome.expected > 0)
    item.time = outcome.time if is_later else item.time


@inline
def _standing(item: Record) -> float:
    """Appeal with a bonus for being uncertain, in coarse steps so that most impressions move nothing on the board."""
    if item.expected[-1] == 0:
        return 0.0
    clicks = item.clicks[-1] + _PRIOR_CLICKS
    appeal = rough_log2((clicks + np.sqrt(clicks) / 2) / (item.expected[-1] + _PRIOR_CLICKS))
    return float(1000 + np.floor(8 * (appeal + item.time / _HALF_LIVES[-1])))


@kernel
def _were_clicked(appeal: Array, rows: Rows) -> Array:
    flags = np.empty(len(rows), np.bool_)
    for place in range(len(rows)):
        flags[place] = appeal[rows[place]].clicks[-1] > appeal[rows[place]].expected[-1]
    return flags


class Exposure(Signal):
    """It speaks once a site reports impressions."""

    priors: ClassVar = {
        **{
            f"{name} over {half_life / 3600:.2g} hours": weight
            for half_life, lift in zip(_HALF_LIVES, (0.1, 0.2, 0.7), strict=True)
            for name, weight in (("clicks over those expected", lift), ("exposure", 0.0), ("clicks", 0.0))
        },
        "prominence": 0.0,
        "passed over": 0.3,
        "times passed over": -2.5,
        "passed over lately": 0.0,
        "passed over far down": 0.0,
        "the user's click rate": 0.0,
        "the user's shown items": 0.0,
    }
    per_item = ("appeal", "_places")
    saved = ("appeal", "boards")

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.appeal, self.boards, self._places = np.zeros(0, _APPEAL), np.zeros(1, BOARD), np.zeros(0, np.int32)

    def arrays(self) -> ExposureArrays:
        return ExposureArrays(self.appeal, self.boards, self._places)

    def were_clicked(self, rows: Rows) -> Array:
        """Whether each item has had more clicks than its impressions would lead one to expect."""
        return _were_clicked(self.appeal, rows)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        drop(self.boards, gone)
