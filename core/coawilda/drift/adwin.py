"""ADWIN (Bifet and Gavaldà, "Learning from time-changing data with adaptive windowing", 2007)."""

import math

import numpy as np
from msgspec import Struct

from coawilda.errors import InputError
from coawilda.kernels.arrays import Doubles, State
from coawilda.kernels.jit import kernel

_BUCKETS_PER_SIZE = 5
_MAX_BUCKETS = 64 * _BUCKETS_PER_SIZE  # sizes double, so no stream can fill these
_LEAST_SIDE = 5
# A bucket is a row: its size, the time of its first value, a sum for each series, and then a scatter for each, which
# is the sum of squared distances from the bucket's mean.
_SIZE, _TIME, _SUMS = 0, 1, 2


class Cut(Struct, frozen=True):
    """A split of the window into an older and a newer part whose means differ by more than chance allows."""

    size_before: int
    size_after: int
    mean_before: float
    mean_after: float
    began_time: float | None  # that of the first value after the split, if it was given one


class AdwinBank:
    """ADWINs on several series that are observed together and share one window.

    The window is cut where, for some series, the means either side differ by more than

        ε = √(2 m σ² d) + ⅔ m d,    m = 1/(n₀ − 4) + 1/(n₁ − 4),    d = ln(2 ln(n) / δ)

    with n₀ and n₁ values on the two sides, n in all, and variance σ². The second term assumes a range of about 1.
    Values are kept as buckets whose sizes are powers of two, so time and memory are logarithmic in n.
    """

    def __init__(self, series: int, delta: float) -> None:
        if not 0 < delta < 1:
            raise InputError(f"delta must lie between 0 and 1, not {delta}")
        self._series, self._delta = series, delta
        self._buckets = np.zeros((_MAX_BUCKETS, _SUMS + 2 * series))  # oldest first
        self._used = 0

    @property
    def width(self) -> int:
        return int(self._buckets[: self._used, _SIZE].sum())

    @property
    def means(self) -> Doubles:
        return self._means_of(self._buckets[: self._used])

    def append(self, values: Doubles, time: float | None = None) -> None:
        """Observe one value of each series, without looking for a cut."""
        if values.shape != (self._series,):
            raise ValueError(f"expected {self._series} series, got an array of shape {values.shape}")
        self._used = _append(self._buckets, self._used, values, math.nan if time is None else float(time))

    def cut(self) -> tuple[int, Cut] | None:
        """If a series has changed, drop all before the clearest cut, and return that series and the cut."""
        series, start = _clearest_cut(self._buckets, self._used, self._series, self._delta)
        if start == 0:
            return None
        older, newer = self._buckets[:start], self._buckets[start : self._used]
        began = float(newer[0, _TIME])
        cut = Cut(
            size_before=int(older[:, _SIZE].sum()),
            size_after=int(newer[:, _SIZE].sum()),
            mean_before=float(self._means_of(older)[series]),
            mean_after=float(self._means_of(newer)[series]),
            began_time=None if math.isnan(began) else began,
        )
        self._keep(newer)
        return series, cut

    def state(self) -> State:
        return {"buckets": self._buckets[: self._used].copy()}

    def restore(self, state: State) -> None:
        self._keep(state["buckets"])

    def _keep(self, buckets: Doubles) -> None:
        self._used = len(buckets)
        self._buckets[: self._used] = buckets

    def _means_of(self, buckets: Doubles) -> Doubles:
        means: Doubles = buckets[:, _SUMS : _SUMS + self._series].sum(axis=0) / max(1.0, buckets[:, _SIZE].sum())
        return means


class Adwin:
    """Watches one series for a change of mean. `delta` bounds the chance of a false alarm at each step.

    >>> adwin = Adwin(0.002)
    >>> [cut.mean_before for value in [0.0] * 512 + [1.0] * 50 if (cut := adwin.update(value))]
    [0.0]
    """

    def __init__(self, delta: float = 0.002) -> None:
        self._bank = AdwinBank(1, delta)

    @property
    def width(self) -> int:
        return self._bank.width

    @property
    def mean(self) -> float:
        """The mean of the window, or 0 while it is empty."""
        return float(self._bank.means[0])

    def update(self, value: float, time: float | None = None) -> Cut | None:
        """Observe a value. After a cut, the window holds only the newer side."""
        if not math.isfinite(value):
            raise InputError(f"ADWIN needs finite values, not {value}")
        self._bank.append(np.array([value], np.float64), time)
        found = self._bank.cut()
        return found[1] if found else None

    def state(self) -> State:
        return self._bank.state()

    def restore(self, state: State) -> None:
        self._bank.restore(state)


@kernel
def _append(buckets: Doubles, used: int, values: Doubles, time: float) -> int:
    """Returns how many buckets are then in use."""
    series = len(values)
    buckets[used, _SIZE], buckets[used, _TIME] = 1.0, time
    for s in range(series):
        buckets[used, _SUMS + s], buckets[used, _SUMS + series + s] = values[s], 0.0
    bucket = used  # the newest of the size that may now have one bucket too many
    used += 1
    while bucket >= _BUCKETS_PER_SIZE and buckets[bucket - _BUCKETS_PER_SIZE, _SIZE] == buckets[bucket, _SIZE]:
        bucket -= _BUCKETS_PER_SIZE  # the oldest of that size, which takes in the next
        buckets[bucket, _SIZE] *= 2
        for total in range(_SUMS, _SUMS + series):
            scatter, gap = total + series, buckets[bucket, total] - buckets[bucket + 1, total]
            buckets[bucket, scatter] += buckets[bucket + 1, scatter] + gap * gap / buckets[bucket, _SIZE]
            buckets[bucket, total] += buckets[bucket + 1, total]
        used -= 1
        for later in range(bucket + 1, used):
            for column in range(buckets.shape[1]):
                buckets[later, column] = buckets[later + 1, column]
    return used


@kernel
def _clearest_cut(buckets: Doubles, used: int, series: int, delta: float) -> tuple[int, int]:
    """The series that changed and the first bucket after its cut; bucket 0 if none did."""
    width = 0.0
    for bucket in range(used):
        width += buckets[bucket, _SIZE]
    if width < 2 * _LEAST_SIDE:
        return 0, 0
    confidence = math.log(2 * math.log(width) / delta)
    best, best_series, best_start = 0.0, 0, 0
    for s in range(series):
        total = variance = 0.0
        for bucket in range(used):
            total += buckets[bucket, _SUMS + s]
        for bucket in range(used):
            gap = buckets[bucket, _SUMS + s] - buckets[bucket, _SIZE] * total / width
            variance += (buckets[bucket, _SUMS + series + s] + gap * gap / buckets[bucket, _SIZE]) / width

        before, sum_before, changed, clearest, start = 0.0, 0.0, False, 0.0, 0
        for bucket in range(used - _LEAST_SIDE):
            before += buckets[bucket, _SIZE]
            sum_before += buckets[bucket, _SUMS + s]
            after = width - before
            if before < _LEAST_SIDE:
                continue
            gap = abs(sum_before / before - (total - sum_before) / after)
            reach = confidence * (1 / (before - _LEAST_SIDE + 1) + 1 / (after - _LEAST_SIDE + 1))
            excess = gap - 2 / 3 * reach
            changed |= excess > 0 and excess * excess > 2 * reach * variance
            # ε favours even splits. The likeliest place of the change is the one that explains most variance.
            explained = gap * gap * before * after / variance
            if explained > clearest:
                clearest, start = explained, bucket + 1
        if changed and clearest > best:
            best, best_series, best_start = clearest, s, start
    return best_series, best_start
