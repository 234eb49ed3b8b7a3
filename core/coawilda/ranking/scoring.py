"""The blend as the pipeline sees it: its signals retrieve and give features, and its networks rank."""

from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll

from coawilda.kernels.arrays import Array, Floats, Rows, Table
from coawilda.kernels.jit import inline, jitable, kernel
from coawilda.kernels.numeric import copy_rows
from coawilda.kernels.structs import struct
from coawilda.kernels.top_k import place_of_row
from coawilda.pipeline.query import Request
from coawilda.ranking.choices import ChoiceModel
from coawilda.ranking.clicks import ClickModel, share_of_clicks
from coawilda.ranking.exploration import Exploration, add_exploration, draw_key, random_rows
from coawilda.ranking.network import SERVING, activities_of, add_scores
from coawilda.steps import HISTORY, PAUSE, Query

_LEAST_REACH, _MOST_REACH = 0.35, 1.5
_WIDEST_UNEARNED = 150  # a wider short list gives the rest only to signals that have shown their worth
COLUMNS = 2080  # candidates whose features are worked out together; not a power of two, for the cache's sake


@struct
class Rankers(NamedTuple):
    choices: ChoiceModel
    clicks: ClickModel
    exploration: Exploration


@struct
class BlendScorer(NamedTuple):
    signals: Any  # a tuple of `SignalCalls`
    bounds: Array  # where each signal's features begin
    echoed: Rows  # the features of signals that are `is_echoed`
    table: Table  # scratch: the features of the latest candidates
    active: Rows  # scratch: which of its lines were filled, and last, how many
    rankers: Rankers

    def prepare(self, query: Query) -> None:
        signals = self.signals
        for signal in literal_unroll(signals):
            signal.prepare(signal.state, query)

    def retrieve(self, query: Query, request: Request, width: int) -> Rows:
        signals, number = self.signals, 0
        rows = _explored_rows(self.rankers, request, query.item_rows, width)
        # A filter may bar all that the user usually goes for, and then the lesser signals decide.
        least = _MOST_REACH if len(request.selection.mask) else _LEAST_REACH
        least *= min(_WIDEST_UNEARNED / width, 1.0)
        widths = _widths(self.rankers.choices.influence, self.bounds, width, least, len(query.history))
        for signal in literal_unroll(signals):
            rows = _joined(rows, signal.retrieve(signal.state, query, request.selection, _at(widths, number)))
            number += 1  # noqa: SIM113 (numba cannot enumerate an unrolled loop)
        return rows

    def score(self, query: Query, request: Request, candidates: Rows) -> Floats:
        scores = np.zeros(len(candidates), np.float32)
        for start in range(0, len(candidates), COLUMNS):
            part, its_scores = candidates[start : start + COLUMNS], scores[start : start + COLUMNS]
            _rank(self.rankers, request, self.table, describe(self, query, part), part, its_scores)
        return scores


@jitable
def describe(scorer: BlendScorer, query: Query, candidates: Rows) -> Rows:
    """Fill `table` for up to `COLUMNS` candidates, and return the lines that were filled."""
    signals, bounds, features, active = scorer.signals, scorer.bounds, scorer.table, scorer.active
    number = count = 0
    for signal in literal_unroll(signals):
        lines = signal.features(signal.state, query, candidates, _lines_of(features, bounds, number))
        count = _activate(active, count, bounds, number, lines)
        number += 1  # noqa: SIM113
    active[-1] = count
    if query.include_seen:
        _blank_echoes(query, candidates, features, scorer.echoed)
    return active[:count]


@kernel
def features_and_mean(table: Table, active: Rows, count: int, columns: int) -> tuple[Table, Floats]:
    """From a scorer's scratch: the features of the first `count` candidates, and their mean over `columns`."""
    features, mean = np.zeros((len(table), count), np.float32), np.zeros(len(table), np.float32)
    for feature in active[: active[-1]]:
        for column in range(columns):
            mean[feature] += table[feature, column] / columns
        for column in range(count):
            features[feature, column] = table[feature, column]
    return features, mean


@kernel
def _blank_echoes(query: Query, candidates: Rows, features: Table, echoed: Rows) -> None:
    """For the items of the present session, leave out the features that its own events have raised."""
    seen = query.seen
    for back in range(1, min(len(seen), HISTORY) + 1):
        if query.now - seen[-back].time > PAUSE:
            break
        place = place_of_row(candidates, seen[-back].item_row)
        for line in range(len(echoed) if place >= 0 else 0):
            features[echoed[line], place] = 0


@inline
def _lines_of(features: Table, bounds: Array, number: int) -> Table:
    return features[bounds[number] : bounds[number + 1]]


@inline
def _activate(active: Rows, count: int, bounds: Array, number: int, lines: int) -> int:
    for line in range(lines):
        active[count + line] = bounds[number] + line
    return count + lines


@kernel
def _rank(rankers: Rankers, request: Request, features: Table, active: Rows, candidates: Rows, scores: Floats) -> None:
    informed = click_share(rankers.clicks.tally)
    for network, share in ((rankers.choices.network, 1 - informed), (rankers.clicks.network, informed)):
        if share > 0:
            add_scores(network[SERVING], activities_of(network[SERVING], features, active, len(scores)), share, scores)
    if request.explore > 0:
        key = draw_key(rankers.exploration, request.user_key, request.serial)
        add_exploration(rankers.exploration, key, request.explore, informed, candidates, scores)


@kernel
def click_share(tallies: Array) -> float:
    """Rounded at the ends, where running both networks would change nothing."""
    return min(max(1.06 * share_of_clicks(tallies) - 0.03, 0.0), 1.0)


@kernel
def _explored_rows(rankers: Rankers, request: Request, item_rows: int, width: int) -> Rows:
    key = draw_key(rankers.exploration, request.user_key, request.serial)
    return random_rows(rankers.exploration, key, request.selection, item_rows, int(width * request.explore))


@kernel
def _widths(influence: Floats, bounds: Array, width: int, least: float, history_length: int) -> Array:
    """How much of a short list each signal may fill: more, the more it has lifted the items that were chosen."""
    lifts, total = np.zeros(len(bounds) - 1), 0.0
    for number in range(len(lifts)):
        for feature in range(bounds[number], bounds[number + 1]):
            lifts[number] += influence[feature]
        total += abs(lifts[number])
    widths = np.empty(len(lifts), np.int64)
    for number in range(len(lifts)):
        is_known = total > 0.1 and history_length > 2
        widths[number] = width * (min(least + 2.5 * abs(lifts[number]) / total, _MOST_REACH) if is_known else 1)
    return widths


@inline
def _at(values: Array, number: int) -> int:
    """numba cannot index an array within an unrolled loop."""
    return int(values[number])


@kernel
def _joined(first: Rows, second: Rows) -> Rows:
    if len(second) == 0:
        return first
    rows = np.empty(len(first) + len(second), np.int32)
    copy_rows(second, rows[copy_rows(first, rows) :])
    return rows
