"""Live quality: how high the served model, and the trending list, had ranked what users chose next."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct

from coawilda.kernels.arrays import Doubles
from coawilda_app.monitoring.shared import SharedArray, SharedRing, Worker

DEPTH = 100
HIT_DEPTH = 10
WINDOW = 1_000  # samples

_RUN = 50  # samples to a point of the curve, at least
_RUNS_KEPT = 400
_CURVE_POINTS = 100
_HOUR = 3600
_HOURS_KEPT = 30 * 24

type SavedQuality = dict[str, tuple[int, list[list[float]]]]


class Scores(Struct):
    """DCG@100 and the hit rate in the top 10. Null before the first sample."""

    dcg: float | None
    hit_rate: float | None


class QualityPoint(Struct):
    """The mean DCG of some samples, the last of which was received at `time`."""

    time: float
    model: float
    trending: float
    samples: int


class QualityReport(Struct):
    """`model` and `trending` are means over the last `window` of all `samples`.

    `curve` covers the last 20,000 samples, and `hourly` the last 720 hours that had any. `sampling` is `off` by the
    operator's choice, and `failed` after an error that the log describes.
    """

    sampling: Literal["on", "off", "failed"]
    samples: int
    window: int
    model: Scores
    trending: Scores
    curve: list[QualityPoint]
    hourly: list[QualityPoint]


class LiveQuality:
    """Keeps the samples' gains, and their means over time. One worker adds samples, and all report the same."""

    def __init__(self, worker: Worker, is_on: bool = True) -> None:
        self._is_on = is_on
        self._failed = SharedArray(worker, "quality-failed", 1)
        self._failed.mine[0] = 0
        self._samples = SharedRing(worker, "samples", WINDOW, 2)
        # A row of these two is the time of its last sample, the two sums of gains, and the number of samples.
        self._runs = SharedRing(worker, "runs", _RUNS_KEPT, 4)
        self._hours = SharedRing(worker, "hours", _HOURS_KEPT, 4)
        self._rings = {"samples": self._samples, "runs": self._runs, "hours": self._hours}

    @property
    def samples(self) -> int:
        return self._samples.count

    @property
    def has_failed(self) -> bool:
        return bool(self._failed.mine[0])

    def fail(self) -> None:
        self._failed.mine[0] = 1

    def add(self, time: float, model_gain: float, trending_gain: float) -> None:
        new_run = self.samples % _RUN == 0
        new_hour = not self._hours.count or time // _HOUR > self._hours.last[0] // _HOUR
        for ring, is_new in ((self._runs, new_run), (self._hours, new_hour)):
            latest = max(time, ring.last[0])  # replicas' clocks differ, and the curves must not run backwards
            if is_new:
                ring.append(latest, model_gain, trending_gain, 1)
            else:
                _, model, trending, samples = ring.last.tolist()
                ring.last[:] = latest, model + model_gain, trending + trending_gain, samples + 1
        self._samples.append(model_gain, trending_gain)

    def report(self) -> QualityReport:
        count, recent = self._samples.read()
        return QualityReport(
            sampling="off" if not self._is_on else "failed" if self._failed.total()[0] else "on",
            samples=count,
            window=len(recent),
            model=_scores(recent[:, 0]),
            trending=_scores(recent[:, 1]),
            curve=_points(_joined(*self._runs.read())),
            hourly=_points(self._hours.read()[1]),
        )

    def saved(self) -> SavedQuality:
        read = {name: ring.read() for name, ring in self._rings.items()}
        return {name: (count, rows.tolist()) for name, (count, rows) in read.items()}

    def restore(self, saved: SavedQuality) -> None:
        for name, ring in self._rings.items():
            ring.restore(*saved[name])


def gain(rank: int | None) -> float:
    return 0.0 if rank is None else 1 / math.log2(rank + 1)


def _scores(gains: Doubles) -> Scores:
    if not len(gains):
        return Scores(None, None)
    return Scores(float(gains.mean()), float(np.mean(gains >= gain(HIT_DEPTH))))


def _joined(count: int, runs: Doubles) -> Doubles:
    """Whole runs, joined until they are few enough. Groups start at fixed places, so that old points keep still."""
    if len(runs) and runs[-1, 3] < _RUN:
        count, runs = count - 1, runs[:-1]
    size = 1
    while len(runs) > size * _CURVE_POINTS:
        size *= 2
    end = len(runs) - count % size
    groups = runs[end % size : end].reshape(-1, size, 4)
    return np.column_stack([groups[:, -1, 0], groups[:, :, 1:].sum(axis=1)])


def _points(sums: Doubles) -> list[QualityPoint]:
    return [QualityPoint(time, model / n, trending / n, int(n)) for time, model, trending, n in sums.tolist()]
