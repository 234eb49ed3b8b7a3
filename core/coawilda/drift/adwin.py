"""ADWIN (Bifet and Gavaldà, "Learning from time-changing data with adaptive windowing", 2007)."""

import math

import numpy as np
from msgspec import Struct

from coawilda.errors import InputError
from coawilda.kernels.arrays import Doubles, State
from coawilda.kernels.jit import inline, kernel

_BUCKETS_PER_SIZE = 5
_MAX_BUCKETS = 64 * _BUCKETS_PER_SIZE  # sizes double, so no stream can fill these
_LEAST_SIDE = 5


class Cut(Struct, frozen=True):
    """A split of the window into an older and a newer part whose means differ by more than chance allows."""

    size_before: int
    size_after: int
    mean_before: float
    mean_after: float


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
        self._delta = delta
        self._buckets = 0
        # Oldest bucket first. `scatter` is the sum of squared distances from the bucket's mean.
        self._sizes = np.zeros(_MAX_BUCKETS)
        self._sums = np.zeros((_MAX_BUCKETS, series))
        self._scatter = np.zeros((_MAX_BUCKETS, series))

    @property
    def width(self) -> int:
        return int(self._sizes[: self._buckets].sum())

    @property
    def means(self) -> Doubles:
        return self._mean(0, self._buckets)

    def extend(self, values: Doubles) -> None:
        """Append observations, one a row, without looking for a cut."""
        if values.shape[1:] != self._sums.shape[1:]:
            raise ValueError(f"expected {self._sums.shape[1]} series, got an array of shape {values.shape}")
        self._buckets = _extend(self._sizes, self._sums, self._scatter, self._buckets, values)

    def cut(self) -> tuple[int, Cut] | None:
        """If a series has changed, drop all before the clearest cut, and return that series and the cut."""
        end = self._buckets
        series, start = _clearest_cut(self._sizes, self._sums, self._scatter, end, self._delta)
        if start == 0:
            return None
        before = int(self._sizes[:start].sum())
        means = float(self._mean(0, start)[series]), float(self._mean(start, end)[series])
        cut = Cut(before, self.width - before, *means)
        self._buckets -= start
        for array in (self._sizes, self._sums, self._scatter):
            array[: self._buckets] = array[start:end]
        return series, cut

    def state(self) -> State:
        used = slice(self._buckets)
        return {
            "sizes": self._sizes[used].copy(),
            "sums": self._sums[used].copy(),
            "scatter": self._scatter[used].copy(),
        }

    def restore(self, state: State) -> None:
        self._buckets = len(state["sizes"])
        used = slice(self._buckets)
        self._sizes[used], self._sums[used], self._scatter[used] = state["sizes"], state["sums"], state["scatter"]

    def _mean(self, start: int, end: int) -> Doubles:
        mean: Doubles = self._sums[start:end].sum(axis=0) / max(1.0, self._sizes[start:end].sum())
        return mean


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

    def update(self, value: float) -> Cut | None:
        """Observe a value. After a cut, the window holds only the newer side."""
        if not math.isfinite(value):
            raise InputError(f"ADWIN needs finite values, not {value}")
        self._bank.extend(np.array([[value]], np.float64))
        found = self._bank.cut()
        return found[1] if found else None

    def state(self) -> State:
        return self._bank.state()

    def restore(self, state: State) -> None:
        self._bank.restore(state)


@kernel
def _extend(sizes: Doubles, sums: Doubles, scatter: Doubles, buckets: int, values: Doubles) -> int:
    for row in range(len(values)):
        sizes[buckets] = 1
        for s in range(values.shape[1]):
            sums[buckets, s], scatter[buckets, s] = values[row, s], 0
        buckets += 1
        newest = buckets - 1  # of the size that may now have one bucket too many
        while newest >= _BUCKETS_PER_SIZE and sizes[newest - _BUCKETS_PER_SIZE] == sizes[newest]:
            newest -= _BUCKETS_PER_SIZE
            _merge_with_next(sizes, sums, scatter, buckets, newest)
            buckets -= 1
    return buckets


@inline
def _merge_with_next(sizes: Doubles, sums: Doubles, scatter: Doubles, buckets: int, bucket: int) -> None:
    sizes[bucket] *= 2
    for s in range(sums.shape[1]):
        gap = sums[bucket, s] - sums[bucket + 1, s]
        scatter[bucket, s] += scatter[bucket + 1, s] + gap * gap / sizes[bucket]
        sums[bucket, s] += sums[bucket + 1, s]
    for later in range(bucket + 1, buckets - 1):
        sizes[later] = sizes[later + 1]
        for s in range(sums.shape[1]):
            sums[later, s], scatter[later, s] = sums[later + 1, s], scatter[later + 1, s]


@kernel
def _clearest_cut(sizes: Doubles, sums: Doubles, scatter: Doubles, buckets: int, delta: float) -> tuple[int, int]:
    """The series that changed and the first bucket after its cut; bucket 0 if none did."""
    width = 0.0
    for bucket in range(buckets):
        width += sizes[bucket]
    if width < 2 * _LEAST_SIDE:
        return 0, 0
    confidence = math.log(2 * math.log(width) / delta)
    best, best_series, best_start = 0.0, 0, 0
    for s in range(sums.shape[1]):
        total, variance = _moments(sizes, sums, scatter, buckets, s, width)
        before, sum_before, changed, clearest, start = 0.0, 0.0, False, 0.0, 0
        for bucket in range(buckets - _LEAST_SIDE):
            before += sizes[bucket]
            sum_before += sums[bucket, s]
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


@inline
def _moments(
    sizes: Doubles, sums: Doubles, scatter: Doubles, buckets: int, series: int, width: float
) -> tuple[float, float]:
    """The sum and the variance of one series over the window."""
    total = 0.0
    for bucket in range(buckets):
        total += sums[bucket, series]
    spread = 0.0
    for bucket in range(buckets):
        gap = sums[bucket, series] - sizes[bucket] * total / width
        spread += scatter[bucket, series] + gap * gap / sizes[bucket]
    return total, spread / width
