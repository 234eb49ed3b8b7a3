"""CoAWILDA, strengthened: an item is its topics plus a learned offset, Q = θ + ε, and a user is a vector P.

Where the paper pulls P·Q towards 1 on positives alone, this raises the chosen item's softmax share against negatives
drawn by popularity. So it learns taste, and leaves popularity to another signal. P is the sum of a mood,
which takes large steps and soon forgets, and a taste, which takes small ones and lasts.
"""

from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Record, Rows, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import random_unit, softmax
from coawilda.kernels.simd import Vector, load, spread, store, total
from coawilda.models.base import Params
from coawilda.models.blend.signal import Signal
from coawilda.native.methods import compiled
from coawilda.steps import MOST_NEGATIVES, STRANGER, Query, Steps

WIDTH = 32
_NEGATIVES = (4, 20)
_MOOD, _TASTE = range(2)
_USER_RATES = (0.5, 0.1)
_USER_KEEPS = (0.9, 0.999)
_ITEM_KEEP = 0.99  # of an item and of its squared gradients, at each of its steps, so that it can always move on
_START = 0.1
_FIRST_TRAVEL = 0.1
_HISTORY_FADE = 0.8
_LONGEST = 8.0  # no vector grows past this, so no logit can overflow
_UNIT = 4000  # profiles are kept in 16 bits, as multiples of its inverse, because users are many


class TopicFactor(Signal):
    features: ClassVar = {"mood": 0.5, "taste": 0.3, "recent items": 0.2}
    per_user = ("profiles",)
    per_item = ("factors", "travel")
    uses_text = True

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.profiles = np.zeros((0, 2, WIDTH), np.int16)
        self.factors = np.zeros((0, WIDTH), np.float32)
        self.travel = np.zeros(0, np.float32)  # AdaGrad's sum of squared gradients; 0 until the item is met

    def negatives(self) -> tuple[int, int]:
        return _NEGATIVES

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        _add_topics(self.factors[item_row], mixture, previous)

    @compiled
    def learn(self, steps: Steps) -> None:
        profiles, factors, travel = self.profiles, self.factors, self.travel
        rate, errors = self._params.factor_rate, np.empty(1 + MOST_NEGATIVES, np.float32)
        for step in steps:
            if travel[step.item_row] == 0:
                travel[step.item_row], key = _FIRST_TRAVEL, step.serial + (self._config.seed << 31)
                for place in range(WIDTH):
                    factors[step.item_row, place] += _START * (2 * random_unit(key, -1 - place) - 1)
            if step.gain == 0:
                continue
            profile = _part(profiles, step.user_row, _MOOD) + _part(profiles, step.user_row, _TASTE)
            pull = _move_items(factors, travel, rate, profile, step, errors[: 1 + step.negative_count])
            for part in range(2):
                moved = _shrunk(_part(profiles, step.user_row, part) + _USER_RATES[part] * pull, _USER_KEEPS[part])
                store(profiles, (step.user_row, part, 0), moved * _UNIT)

    @compiled
    def describe(self, query: Query, candidates: Rows, out: Table) -> None:
        profiles, factors = self.profiles, self.factors
        recent, share = spread(0, WIDTH), 1 - _HISTORY_FADE
        for index in range(len(query.history)):
            recent += share * query.strengths[index] * _factor(factors, query.history[index])
            share *= _HISTORY_FADE
        mood = taste = recent  # a guest has no profile
        if query.user_row != STRANGER:
            mood, taste = _part(profiles, query.user_row, _MOOD), _part(profiles, query.user_row, _TASTE)
        for place in range(len(candidates)):
            factor = _factor(factors, candidates[place])
            out[0, place] = total(mood * factor)
            out[1, place] = total(taste * factor)
            out[2, place] = total(recent * factor)

    def merge_users(self, user_row: int, source_row: int) -> None:
        shares = 2 if self.profiles[user_row].any() and self.profiles[source_row].any() else 1
        self.profiles[user_row] = self.profiles[[user_row, source_row]].sum(axis=0) // shares


@kernel
def _add_topics(factor: Floats, mixture: Floats, previous: Floats) -> None:
    for topic in range(len(mixture)):
        factor[topic % WIDTH] += mixture[topic] - previous[topic]


@inline
def _move_items(factors: Table, travel: Floats, rate: float, profile: Vector, step: Record, errors: Floats) -> Vector:
    """One AdaGrad step for the chosen item and the negatives. Returns the way that the profile should go."""
    for index in range(len(errors)):
        errors[index] = total(profile * _factor(factors, step.negatives[index - 1] if index else step.item_row))
    softmax(errors)
    errors[0] -= 1

    gain, size, pull = min(step.gain, np.float32(3)), total(profile * profile), spread(0, WIDTH)
    for index in range(len(errors)):
        row, error = step.negatives[index - 1] if index else step.item_row, errors[index] * gain
        travel[row] += error * error * size
        pull -= error * _factor(factors, row)
        store(factors, (row, 0), _factor(factors, row) - np.float32(rate) * error / np.sqrt(travel[row]) * profile)
    store(factors, (step.item_row, 0), _shrunk(_factor(factors, step.item_row), _ITEM_KEEP))
    travel[step.item_row] = max(_ITEM_KEEP * travel[step.item_row], _FIRST_TRAVEL)
    return pull


@inline
def _factor(factors: Table, item_row: int) -> Vector:
    return load(factors, (item_row, 0), WIDTH)


@inline
def _part(profiles: Array, user_row: int, part: int) -> Vector:
    return load(profiles, (user_row, part, 0), WIDTH) * (1 / _UNIT)


@inline
def _shrunk(vector: Vector, keep: float) -> Vector:
    return vector * min(keep, _LONGEST / np.sqrt(total(vector * vector)))
