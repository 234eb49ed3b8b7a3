"""CoAWILDA, strengthened: an item is its topics plus a learned offset, Q = θ + ε, and a user is a vector P.

Where the paper pulls P·Q towards 1 on positives alone, this raises the chosen item's softmax share against negatives
drawn by popularity. So it learns taste, and leaves popularity to another signal. P is the sum of a mood,
which takes large steps and soon forgets, and a taste, which takes small ones and lasts.
"""

from typing import ClassVar

import numpy as np

from coawilda.arrays import Floats, Rows
from coawilda.config import Config
from coawilda.jit import inline, kernel
from coawilda.models.base import Params
from coawilda.models.blend.signal import Signal
from coawilda.numeric import ZERO, add_scaled, dot, random_unit, softmax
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


class TopicFactor(Signal):
    features: ClassVar = {"mood": 0.5, "taste": 0.3, "recent items": 0.2}
    per_user = ("profiles",)
    per_item = ("factors", "travel")
    uses_text = True

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.profiles = np.zeros((0, 2, WIDTH), np.float32)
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
        self.profiles[user_row] = (self.profiles[user_row] + self.profiles[source_row]) / shares


@kernel
def _add_topics(factor: Floats, mixture: Floats, previous: Floats) -> None:
    for topic in range(len(mixture)):
        factor[topic % WIDTH] += mixture[topic] - previous[topic]


@kernel
def _learn(profiles: Floats, factors: Floats, travel: Floats, rate: float, seed: int, steps: Steps) -> None:
    rows, errors = np.empty(MOST_NEGATIVES + 1, np.int32), np.empty(MOST_NEGATIVES + 1, np.float32)
    profile, pull = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    for step in steps:
        if travel[step.item_row] == 0:
            travel[step.item_row] = _FIRST_TRAVEL
            for place in range(WIDTH):
                factors[step.item_row, place] += _START * (2 * random_unit(step.serial + (seed << 31), -1 - place) - 1)
        if step.gain == 0:
            continue
        count = step.negative_count + 1
        for place in range(WIDTH):
            profile[place] = profiles[step.user_row, _MOOD, place] + profiles[step.user_row, _TASTE, place]
        for index in range(count):
            row = rows[index] = step.negatives[index - 1] if index else step.item_row
            logit = ZERO
            for place in range(WIDTH):
                logit += profile[place] * factors[row, place]
            errors[index] = logit
        softmax(errors[:count])
        errors[0] -= 1

        gain = min(step.gain, np.float32(3))
        size = dot(profile, profile)
        for place in range(WIDTH):
            pull[place] = 0
        for index in range(count):
            row, error = rows[index], errors[index] * gain
            travel[row] += error * error * size
            stride = np.float32(rate) * error / np.sqrt(travel[row])
            for place in range(WIDTH):
                pull[place] -= error * factors[row, place]
                factors[row, place] -= stride * profile[place]
        for part in range(2):
            add_scaled(profiles[step.user_row, part], _USER_RATES[part], pull)
            _shrink(profiles[step.user_row, part], _USER_KEEPS[part])
        _shrink(factors[step.item_row], _ITEM_KEEP)
        travel[step.item_row] = max(_ITEM_KEEP * travel[step.item_row], _FIRST_TRAVEL)


@inline
def _shrink(vector: Floats, keep: float) -> None:
    scale = np.float32(min(keep, _LONGEST / np.sqrt(dot(vector, vector))))
    for place in range(WIDTH):
        vector[place] *= scale


@kernel
def _describe(
    profiles: Floats, factors: Floats, user_row: int, history: Rows, strengths: Floats, candidates: Rows, out: Floats
) -> None:
    recent, share = np.zeros(WIDTH, np.float32), 1 - _HISTORY_FADE
    for index in range(len(history)):
        add_scaled(recent, share * strengths[index], factors[history[index]])
        share *= _HISTORY_FADE
    mood = taste = recent  # a guest has no profile
    if user_row != STRANGER:
        mood, taste = profiles[user_row, _MOOD], profiles[user_row, _TASTE]
    for index in range(len(candidates)):
        row, by_mood, by_taste, by_recent = np.uint32(candidates[index]), ZERO, ZERO, ZERO
        for place in range(WIDTH):
            by_mood += mood[place] * factors[row, place]
            by_taste += taste[place] * factors[row, place]
            by_recent += recent[place] * factors[row, place]
        out[0, index], out[1, index], out[2, index] = by_mood, by_taste, by_recent
