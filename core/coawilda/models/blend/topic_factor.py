"""CoAWILDA, strengthened: an item is its topics plus a learned offset, Q = θ + ε, and a user is a vector P.

Where the paper pulls P·Q towards 1 on positives alone, this raises the chosen item's softmax share against negatives
drawn by popularity. So it learns taste, and leaves popularity to another signal. P is the sum of a mood,
which takes large steps and soon forgets, and a taste, which takes small ones and lasts.
"""

from typing import ClassVar

import numpy as np

from coawilda.arrays import Array, Floats, Record, Rows
from coawilda.config import Config
from coawilda.jit import inline, kernel
from coawilda.models.base import Params
from coawilda.models.blend.signal import Signal
from coawilda.numeric import ZERO, add_scaled, dot, random_unit, softmax
from coawilda.steps import STRANGER, Query, Steps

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

    def learn(self, steps: Steps) -> None:
        _learn(self.profiles, self.factors, self.travel, self._params.factor_rate, self._config.seed, steps)

    def describe(self, query: Query, candidates: Rows, out: Floats) -> None:
        _describe(self.profiles, self.factors, query.user_row, query.history, query.strengths, candidates, out)

    def merge_users(self, user_row: int, source_row: int) -> None:
        shares = 2 if self.profiles[user_row].any() and self.profiles[source_row].any() else 1
        self.profiles[user_row] = self.profiles[[user_row, source_row]].sum(axis=0) // shares


@kernel
def _add_topics(factor: Floats, mixture: Floats, previous: Floats) -> None:
    for topic in range(len(mixture)):
        factor[topic % WIDTH] += mixture[topic] - previous[topic]


@kernel
def _learn(profiles: Array, factors: Floats, travel: Floats, rate: float, seed: int, steps: Steps) -> None:
    parts, profile = np.empty((2, WIDTH), np.float32), np.empty(WIDTH, np.float32)
    for step in steps:
        if travel[step.item_row] == 0:
            travel[step.item_row] = _FIRST_TRAVEL
            for place in range(WIDTH):
                factors[step.item_row, place] += _START * (2 * random_unit(step.serial + (seed << 31), -1 - place) - 1)
        if step.gain == 0:
            continue
        _unpack(profiles, step.user_row, parts)
        for place in range(WIDTH):
            profile[place] = parts[_MOOD, place] + parts[_TASTE, place]
        pull = _move_items(factors, travel, rate, profile, step)
        for part in range(2):
            add_scaled(parts[part], _USER_RATES[part], pull)
            _shrink(parts[part], _USER_KEEPS[part])
            for place in range(WIDTH):
                profiles[step.user_row, part, place] = np.rint(parts[part, place] * np.float32(_UNIT))


@inline
def _move_items(factors: Floats, travel: Floats, rate: float, profile: Floats, step: Record) -> Floats:
    """One AdaGrad step for the chosen item and the negatives. Returns the way that the profile should go."""
    errors = np.zeros(step.negative_count + 1, np.float32)
    for index in range(len(errors)):
        row, logit = step.negatives[index - 1] if index else step.item_row, ZERO
        for place in range(WIDTH):
            logit += profile[place] * factors[row, place]
        errors[index] = logit
    softmax(errors)
    errors[0] -= 1

    gain, size, pull = min(step.gain, np.float32(3)), dot(profile, profile), np.zeros(WIDTH, np.float32)
    for index in range(len(errors)):
        row, error = step.negatives[index - 1] if index else step.item_row, errors[index] * gain
        travel[row] += error * error * size
        stride = np.float32(rate) * error / np.sqrt(travel[row])
        for place in range(WIDTH):
            pull[place] -= error * factors[row, place]
            factors[row, place] -= stride * profile[place]
    _shrink(factors[step.item_row], _ITEM_KEEP)
    travel[step.item_row] = max(_ITEM_KEEP * travel[step.item_row], _FIRST_TRAVEL)
    return pull


@inline
def _unpack(profiles: Array, user_row: int, parts: Floats) -> None:
    for part in range(2):
        for place in range(WIDTH):
            parts[part, place] = np.float32(profiles[user_row, part, place]) * np.float32(1 / _UNIT)


@inline
def _shrink(vector: Floats, keep: float) -> None:
    scale = np.float32(min(keep, _LONGEST / np.sqrt(dot(vector, vector))))
    for place in range(WIDTH):
        vector[place] *= scale


@kernel
def _describe(
    profiles: Array, factors: Floats, user_row: int, history: Rows, strengths: Floats, candidates: Rows, out: Floats
) -> None:
    recent, share = np.zeros(WIDTH, np.float32), 1 - _HISTORY_FADE
    for index in range(len(history)):
        add_scaled(recent, share * strengths[index], factors[history[index]])
        share *= _HISTORY_FADE
    mood = taste = recent  # a guest has no profile
    if user_row != STRANGER:
        parts = np.empty((2, WIDTH), np.float32)
        _unpack(profiles, user_row, parts)
        mood, taste = parts[_MOOD], parts[_TASTE]
    for index in range(len(candidates)):
        row, by_mood, by_taste, by_recent = np.uint32(candidates[index]), ZERO, ZERO, ZERO
        for place in range(WIDTH):
            by_mood += mood[place] * factors[row, place]
            by_taste += taste[place] * factors[row, place]
            by_recent += recent[place] * factors[row, place]
        out[0, index], out[1, index], out[2, index] = by_mood, by_taste, by_recent
