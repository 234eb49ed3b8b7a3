"""CoAWILDA, strengthened: an item is its topics plus a learned offset, Q = θ + ε, and a user is a sum over their items.

Where the paper pulls P·Q towards 1 on positives alone, this raises the chosen item's softmax share against negatives
drawn by popularity. So it learns taste, and leaves popularity to another signal. No vector is stored for a user, so a
guest is served as well as anyone, and a backfill or an erasure needs no repair.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Floats, Record, Rows, Table
from coawilda.kernels.flags import append_flagged, flagged_rows
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import ONE, random_unit, rough_exp, rough_log2, softmax, wide
from coawilda.kernels.prefetching import prefetch_ahead
from coawilda.kernels.simd import FLAGS, Vector, flag_bits, load, spread, store, total
from coawilda.kernels.structs import struct
from coawilda.kernels.top_k import best, roughly_best
from coawilda.models.component import Params
from coawilda.signals.base import Signal
from coawilda.steps import HISTORY, MOST_NEGATIVES, Query, Selection, Steps

WIDTH = 32
_NEGATIVES = (4, 20)
_FIRST_SQUARES = 0.1
_LONGEST = 8.0  # no vector grows past this, so no logit can overflow
_TARGET, _SOURCE = range(2)  # an item as something chosen, and what it adds to that as part of a history
_START = 0.1
_KEEP = 0.997  # of an item's vectors, at each of its steps, so that it can always move on
_SQUARES_KEPT = 0.995
_MOVED_SOURCES = 16
_SHOWN = 100
_HALF_LIFE = 1 << 19  # of popularity, in steps
_MUCH_BARRED = 0.65  # of a history; a filter on stock or price bars less, and leaves enough near it
_ALL_SEARCHED = 8000  # in a larger selection, items that nobody has chosen are left to the other signals
_MOST_SEARCHED, _SAMPLE = 30_000, 1024
_NEWNESS = np.float32(0.25)  # of a choice: what the newest item gains on the oldest
_FEWEST_FOUND, _SEARCH_WIDTHS = 900, 7  # factors only roughly foretell the final order, so a search passes on many
_LN_2 = np.float32(np.log(2))
# An item's say in a user's vector, by how many items came after it.
_SHORT_TERM = (0.35 * 0.78 ** np.arange(HISTORY)).astype(np.float32)
_LONG_TERM = (0.15 * 0.98 ** np.arange(HISTORY)).astype(np.float32)


@struct
class TopicFactorArrays(NamedTuple):
    factors: Table
    offsets: Table
    popularity: Floats  # the times that each was chosen, which all halve now and then
    squares: Table  # AdaGrad's sums of squared gradients, for both; 0 until the item is met
    rate: float
    seed: int

    @kernel
    def learn(self, steps: Steps) -> None:
        factors, offsets, popularity, squares = self.factors, self.offsets, self.popularity, self.squares
        errors = np.empty(1 + MOST_NEGATIVES, np.float32)
        for step in steps:
            _count(popularity, step)
            if step.weight > 0 and squares[step.item_row, _TARGET] == 0:
                squares[step.item_row, _TARGET] = squares[step.item_row, _SOURCE] = _FIRST_SQUARES
                for place in range(WIDTH):
                    noise = 2 * random_unit(step.serial + (self.seed << 31), -1 - place) - 1
                    factors[step.item_row, place] += _START * noise
            if step.gain == 0 or step.history_length == 0:
                continue
            scale = _scale(step.history_length)
            profile = _profile(factors, offsets, step.history, step.strengths, step.history_length)

            count = 1 + step.negative_count
            for index in range(count):
                errors[index] = total(profile * _factor(factors, step.negatives[index - 1] if index else step.item_row))
            softmax(errors[:count])
            errors[0] -= 1
            gain, size, pull = min(step.gain, np.float32(3)), total(profile * profile), spread(0, WIDTH)
            for index in range(count):
                row, error = step.negatives[index - 1] if index else step.item_row, errors[index] * gain
                squares[row, _TARGET] += error * error * size
                pull -= error * _factor(factors, row)
                stride = np.float32(self.rate) * error / np.sqrt(squares[row, _TARGET])
                store(factors, (row, 0), _factor(factors, row) - stride * profile)
            store(factors, (step.item_row, 0), _shrunk(_factor(factors, step.item_row)))
            store(offsets, (step.item_row, 0), _shrunk(_factor(offsets, step.item_row)))
            for part in range(2):
                squares[step.item_row, part] = max(_SQUARES_KEPT * squares[step.item_row, part], _FIRST_SQUARES)

            size = total(pull * pull)
            for index in range(min(step.history_length, _MOVED_SOURCES)):
                row, share = step.history[index], scale * (_SHORT_TERM[index] + _LONG_TERM[index])
                squares[row, _SOURCE] += share * share * size
                stride = self.rate * share / np.sqrt(squares[row, _SOURCE] + 1e-3)
                store(offsets, (row, 0), _factor(offsets, row) + stride * pull)

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        """The other signals find what lies near the history. Where a filter bars much of that, this one searches.

        Factors were learned against popularity, so the search adds its log back.
        """
        factors, offsets, popularity, history = self.factors, self.offsets, self.popularity, query.history
        whole, barred = 0.0, 0.0
        for index in range(len(history) if len(selection.mask) else 0):
            share = _share(query.strengths, len(history), index)
            whole, barred = whole + share, barred + share * (not selection.mask[history[index]])
        if barred <= _MUCH_BARRED * whole:
            return np.empty(0, np.int32)
        profile = _profile(factors, offsets, history, query.strengths, len(history))
        rows = _most_popular(popularity, selection, query.item_rows)
        logits = np.empty(len(rows), np.float32)
        for place in range(len(rows)):
            prefetch_ahead(factors, rows, place)
            row = np.uint32(rows[place])
            logits[place] = total(profile * _factor(factors, row)) + _LN_2 * rough_log2(popularity[row] + ONE / 2)
        for place in range(len(rows)):  # `roughly_best` takes only positive scores
            logits[place] = rough_exp(min(max(logits[place], np.float32(-60)), np.float32(60)))
        return roughly_best(logits, rows, int((_FEWEST_FOUND + _SEARCH_WIDTHS * width) * barred / whole))

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        factors, offsets, scale = self.factors, self.offsets, _scale(len(query.history))
        last, short_term, long_term = spread(0, WIDTH), spread(0, WIDTH), spread(0, WIDTH)
        for index in range(len(query.history)):
            source = query.strengths[index] * _source(factors, offsets, query.history[index])
            last += (index == 0) * 0.5 * source
            short_term += scale * _SHORT_TERM[index] * source
            long_term += scale * _LONG_TERM[index] * source
        for place in range(len(candidates)):
            prefetch_ahead(factors, candidates, place)
            factor = _factor(factors, candidates[place])
            out[0, place] = total(short_term * factor)
            out[1, place] = total(long_term * factor)
            out[2, place] = total(last * factor)
        if len(query.dislikes) + len(query.shown) == 0:
            return 3

        disliked, response, shown = spread(0, WIDTH), spread(0, WIDTH), query.shown[-_SHOWN:]
        for row in query.dislikes:
            disliked += _factor(factors, row) * (1 / np.sqrt(len(query.dislikes)))
        clicks = 0
        for entry in shown:
            clicks += entry.is_clicked
        for entry in shown:
            surprise = (entry.is_clicked - (clicks + 0.5) / (len(shown) + 10)) / np.sqrt(clicks + 2)
            response += surprise * _factor(factors, entry.item_row)
        for place in range(len(candidates)):
            factor = _factor(factors, candidates[place])
            out[3, place] = total(disliked * factor)
            out[4, place] = total(response * factor)
        return 5


class TopicFactor(Signal):
    """Matrix factorisation that starts every item from its topics, so that a new one has a place at once."""

    priors: ClassVar = {
        "short-term taste": 0.5,
        "long-term taste": 0.3,
        "the last item": 0.02,
        "disliked items": -0.5,
        "response to lists": 0.0,
    }
    monotone = tuple(priors)[:-1]
    per_item = saved = ("factors", "offsets", "popularity", "squares")
    uses_text = True

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.factors, self.offsets = np.zeros((0, WIDTH), np.float32), np.zeros((0, WIDTH), np.float32)
        self.popularity, self.squares = np.zeros(0, np.float32), np.zeros((0, 2), np.float32)

    def arrays(self) -> TopicFactorArrays:
        learned = self.factors, self.offsets, self.popularity, self.squares
        return TopicFactorArrays(*learned, self._params.factor_rate, self._config.seed)

    def negatives(self) -> tuple[int, int]:
        return _NEGATIVES

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        for start in range(0, len(mixture), WIDTH):
            change = mixture[start : start + WIDTH] - previous[start : start + WIDTH]
            self.factors[item_row, : len(change)] += change


@inline
def _count(popularity: Floats, step: Record) -> None:
    popularity[step.item_row] += step.fresh
    for row in range(len(popularity) if step.weight > 0 and step.serial % _HALF_LIFE == 0 else 0):
        popularity[row] /= 2


@inline
def _most_popular(popularity: Floats, selection: Selection, item_rows: int) -> Rows:
    """About `_MOST_SEARCHED` of the selected rows, at most. A sample tells how popular they must be."""
    mask = selection.mask
    if selection.size <= _ALL_SEARCHED:
        return flagged_rows(mask, selection.size, wide(1))
    # In a sparse catalogue most items tie, and then the newer go first.
    newness, sample = _NEWNESS / np.float32(item_rows), flagged_rows(mask, wide(4 * _SAMPLE), selection.size // _SAMPLE)
    merits, least = np.empty(len(sample), np.float32), _NEWNESS
    for place in range(len(sample)):
        merits[place] = popularity[sample[place]] + newness * np.float32(sample[place])
    for place in best(merits, sample, 1 + len(sample) * _MOST_SEARCHED // selection.size):
        least = max(merits[place], _NEWNESS)
    rows, count = np.empty(2 * _MOST_SEARCHED + FLAGS, np.int32), wide(0)  # with room for the sample's error
    is_popular, whole = np.empty(FLAGS, np.bool_), item_rows - item_rows % FLAGS
    for row in range(whole, item_rows):
        rows[count] = row
        count += mask[row]
    for start in range(0, whole, FLAGS):
        selected = flag_bits(mask, start)
        if selected and count <= 2 * _MOST_SEARCHED:
            for place in range(FLAGS):
                is_popular[place] = popularity[np.uint64(start + place)] >= least - newness * np.float32(start)
            count = append_flagged(rows, count, start, selected & flag_bits(is_popular, wide(0)))
    return rows[:count]


@inline
def _profile(factors: Table, offsets: Table, history: Rows, strengths: Floats, length: int) -> Vector:
    """A user's vector, from the first `length` items of their history."""
    profile = spread(0, WIDTH)
    for index in range(length):
        profile += _share(strengths, length, index) * _source(factors, offsets, history[index])
    return profile


@inline
def _share(strengths: Floats, length: int, index: int) -> float:
    return float(_scale(length) * strengths[index] * (_SHORT_TERM[index] + _LONG_TERM[index]))


@inline
def _scale(length: int) -> float:
    """Gives a short history nearly as much say as a long one."""
    return 1 + 1 / max(length, 1)


@inline
def _factor(factors: Table, item_row: int | np.uint32) -> Vector:
    return load(factors, (item_row, 0), WIDTH)


@inline
def _source(factors: Table, offsets: Table, item_row: int) -> Vector:
    return _factor(factors, item_row) + _factor(offsets, item_row)


@inline
def _shrunk(vector: Vector) -> Vector:
    return vector * min(_KEEP, _LONGEST / np.sqrt(total(vector * vector)))
