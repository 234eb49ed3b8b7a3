"""Lifts and split checks that stay valid however often they are looked at.

Users are hashed into random groups, and a variance is the spread between the groups' totals. A user's events all fall
in one group, so the user is the unit, and yet nothing here grows with the number of users.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Doubles
from coawilda.scenarios.report import Lift

GROUPS = 512

_TYPICAL_LIFT = 0.2  # intervals are tightest about when a lift of this size can first be told from none
_LEAST_GROUPS = 30  # with anything to count, before totals are taken to be normal
_NOTHING = 1e-7  # less is what rounding leaves of a sum whose terms were taken out again
_SPLIT_PRIOR = 100  # in users: how near to their shares the variants of a faulty split are expected to be
_SPLIT_ODDS = 1000  # a sound split ever reaches these odds of being faulty once in as many tests


class Sample(NamedTuple):
    """One variant while the shares stayed the same, with a figure for each group."""

    totals: Doubles
    sizes: Doubles  # users, or anything in proportion to them


def lift(phases: Sequence[tuple[Sample, Sample]], error_rate: float) -> Lift:
    """The lift of the second sample of each phase over the first.

    Phases are pooled with Mantel-Haenszel weights, so that a change of shares between a slow week and a busy one
    favours neither side. The interval is Fieller's for a ratio, at the width of a normal mixture boundary.
    """
    totals, residuals, padding = np.zeros(2), np.zeros((2, GROUPS)), np.zeros(2)
    is_active = np.zeros(GROUPS, np.bool_)
    for samples in phases:
        values, sizes = np.array([each.totals for each in samples]), np.array([each.sizes for each in samples])
        size = sizes.sum(axis=1)
        if size.min() <= 0:
            continue
        weights = size[::-1] / size.sum()
        spread = weights[:, None] * (values - sizes * (values.sum(axis=1) / size)[:, None])
        totals += weights * values.sum(axis=1)
        residuals += spread
        is_active |= (abs(values) > _NOTHING).any(axis=0)
        # A small variant may not have met its big spenders yet, and would look steadier than it is.
        small, variances = int(size.argmin()), (spread**2).sum(axis=1)
        padding[small] += max(variances[1 - small] * (size.max() / size.min() - 1) - variances[small], 0)

    totals[abs(totals) < _NOTHING] = 0
    if totals.min() < 0 or totals.max() == 0:
        return Lift()
    estimate = float(totals[1] / totals[0] - 1) if totals[0] else None
    if is_active.sum() < _LEAST_GROUPS:
        return Lift(estimate)
    low, high = _ratio_interval(totals, residuals @ residuals.T + np.diag(padding), error_rate)
    return Lift(estimate, low - 1, None if math.isinf(high) else high - 1, not low <= 1 <= high)


def is_split_off(users: Sequence[float], shares: Sequence[float]) -> bool:
    """A sequential test for a sample ratio mismatch: the Bayes factor of a Dirichlet prior against the shares."""
    log_odds = math.lgamma(_SPLIT_PRIOR) - math.lgamma(_SPLIT_PRIOR + sum(users))
    for count, share in zip(users, shares, strict=True):
        prior = _SPLIT_PRIOR * share / sum(shares)
        log_odds += math.lgamma(prior + count) - math.lgamma(prior) - count * math.log(share / sum(shares))
    return log_odds > math.log(_SPLIT_ODDS)


def _ratio_interval(totals: Doubles, covariance: Doubles, error_rate: float) -> tuple[float, float]:
    """The ratios r from 0 up for which `totals[1] - r * totals[0]` is within the boundary of 0."""
    totals, covariance = totals / totals.mean(), covariance / totals.mean() ** 2 + 1e-12 * np.eye(2)
    information = _TYPICAL_LIFT**2 / (np.trace(covariance) - 2 * covariance[0, 1])
    deviations_squared = (1 + 1 / information) * (math.log1p(information) - 2 * math.log(error_rate))
    (square, linear), (_, constant) = (np.outer(totals, totals) - deviations_squared * covariance).tolist()
    outer = linear + math.sqrt(max(linear**2 - square * constant, 0))
    return constant / outer if constant > 0 and outer > 0 else 0.0, outer / square if square > 0 else math.inf
