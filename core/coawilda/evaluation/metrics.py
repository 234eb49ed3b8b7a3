"""From ranks to figures. A rank counts from 1, and 0 stands for an item that was not in the list."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from coawilda.kernels.arrays import Array, Doubles


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    value: float
    low: float
    high: float


def gains(ranks: Array, cutoff: float = math.inf) -> Doubles:
    """Each event's DCG: 1 / log2(rank + 1).

    >>> gains(np.array([1, 3, 0, 7]), cutoff=5).tolist()
    [1.0, 0.5, 0.0, 0.0]
    """
    return np.where(hits(ranks, cutoff), 1 / np.log2(np.maximum(ranks, 1) + 1.0), 0.0)


def hits(ranks: Array, cutoff: float) -> Doubles:
    return ((ranks > 0) & (ranks <= cutoff)).astype(np.float64)


def measure(ranks: Array, users: Array, cutoffs: Iterable[int]) -> dict[str, Estimate]:
    """Every figure that follows from ranks alone. There is one relevant item an event, so precision is recall / N."""
    return dict(_measures(ranks, users, cutoffs)) if len(ranks) else {}


def _measures(ranks: Array, users: Array, cutoffs: Iterable[int]) -> Iterator[tuple[str, Estimate]]:
    for cutoff in cutoffs:
        recall = share(hits(ranks, cutoff), users)
        yield f"dcg@{cutoff}", share(gains(ranks, cutoff), users)
        yield f"recall@{cutoff}", recall
        yield f"precision@{cutoff}", Estimate(*(bound / cutoff for bound in recall))
    yield "mrr", share(hits(ranks, 100) / np.maximum(ranks, 1), users)


def share(values: Doubles, users: Array) -> Estimate:
    """The mean of values from 0 to 1, in Wilson's interval at the sample size that their spread is worth.

    Unlike mean ± error, it stays within 0 and 1, and does not shrink to nothing when every event is a miss.
    """
    mean = min(max(float(values.mean()), 0.0), 1.0)
    error, clusters = _error(values, users)
    if clusters < 2:
        return Estimate(mean, 0.0, 1.0)
    size = mean * (1 - mean) / error**2 if error > 1e-12 and 0 < mean < 1 else clusters
    pull = _quantile(clusters) ** 2 / size
    centre, reach = mean + pull / 2, math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    return Estimate(mean, max((centre - reach) / (1 + pull), 0.0), min((centre + reach) / (1 + pull), 1.0))


def difference(values: Doubles, users: Array) -> Estimate:
    """The mean of paired differences, each from -1 to 1."""
    mean = float(values.mean())
    error, clusters = _error(values, users)
    reach = _quantile(clusters) * error if clusters > 1 else math.inf
    return Estimate(mean, max(mean - reach, -1.0), min(mean + reach, 1.0))


def verdict_of(lead: Estimate) -> str:
    """Two models differ clearly only if the whole interval of their difference lies on one side of zero."""
    return "better" if lead.low > 0 else "worse" if lead.high < 0 else "no clear difference"


def flattened(estimates: dict[str, Estimate]) -> dict[str, Any]:
    """Each value under its name, and the bounds under `intervals`."""
    intervals = {name: [low, high] for name, (_, low, high) in estimates.items()}
    return {name: estimate.value for name, estimate in estimates.items()} | {"intervals": intervals}


def _error(values: Doubles, users: Array) -> tuple[float, int]:
    """The mean's standard error, and the number of users. One user's events are alike, so users are the unit."""
    clusters = int(np.count_nonzero(np.bincount(users)))
    residuals = np.bincount(users, values - values.mean())
    return math.sqrt(np.square(residuals).sum() * clusters / max(clusters - 1, 1)) / len(values), clusters


def _quantile(clusters: int) -> float:
    return float(stdtrit(clusters - 1, 0.975))
