"""How well the served model and recent popularity foresaw what users did next."""

import math

import numpy as np
from msgspec import Struct

from coawilda.kernels.arrays import Doubles
from coawilda_app.monitoring.shared import Scratch, SharedArray

DEPTH = 100
HIT_DEPTH = 10
WINDOW = 1_000

_KEPT = 20_000
_CURVE_POINTS = 100
_SHORTEST_RUN = 50
_SAMPLE = 3  # time, the model's gain, popularity's gain


class Scores(Struct):
    """DCG@100 and the hit rate in the top 10. Null before the first sample."""

    dcg: float | None
    hit_rate: float | None


class QualityPoint(Struct):
    """The mean DCG of a run of samples, the last of which was received at `time`."""

    time: float
    model: float
    popularity: float


class QualityReport(Struct):
    """`model` and `popularity` are means over the last `window` of all `samples`."""

    samples: int
    window: int
    model: Scores
    popularity: Scores
    curve: list[QualityPoint]


class LiveQuality:
    """One worker adds samples, and all of them report the same figures."""

    def __init__(self, scratch: Scratch) -> None:
        self._array = SharedArray(scratch, "quality", 1 + _KEPT * _SAMPLE)  # a count, then a ring of samples

    def add(self, time: float, model_gain: float, popularity_gain: float) -> None:
        figures = self._array.mine
        start = 1 + int(figures[0]) % _KEPT * _SAMPLE
        figures[start], figures[start + 1], figures[start + 2] = time, model_gain, popularity_gain
        figures[0] += 1

    def report(self) -> QualityReport:
        figures = self._array.total()
        count = int(figures[0])
        samples = np.roll(figures[1:].reshape(-1, _SAMPLE)[:count], -count, axis=0)
        recent = samples[-WINDOW:]
        return QualityReport(count, len(recent), _scores(recent[:, 1]), _scores(recent[:, 2]), _curve(samples, count))


def gain(rank: int | None) -> float:
    return 0.0 if rank is None else 1 / math.log2(rank + 1)


def _scores(gains: Doubles) -> Scores:
    if not len(gains):
        return Scores(None, None)
    return Scores(float(gains.mean()), float(np.mean(gains >= gain(HIT_DEPTH))))


def _curve(samples: Doubles, count: int) -> list[QualityPoint]:
    """Runs start at multiples of their length, so that old points keep still as samples arrive."""
    length = _SHORTEST_RUN
    while len(samples) > length * _CURVE_POINTS:
        length *= 2
    end = len(samples) - count % length
    runs = samples[end % length : end].reshape(-1, length, _SAMPLE)
    points = np.column_stack([runs[:, -1, 0], runs[:, :, 1:].mean(axis=1)])
    return [QualityPoint(*point) for point in points.tolist()]
