"""The results of an A/B test."""

from typing import Literal

from msgspec import Struct


class Lift(Struct, frozen=True):
    """How much more a variant gives for each user than the baseline: 0.1 is 10% more.

    `low` and `high` hold however often they are looked at. A figure is null while there is too little to go on.
    """

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    significant: bool = False  # the interval leaves out 0, and the split is sound


class Lifts(Struct, frozen=True):
    clicks: Lift
    value: Lift
    conversions: dict[str, Lift]


class VariantReport(Struct, frozen=True):
    """What one variant's lists led to. `lift` is null for the baseline."""

    share: float
    users: int  # who were shown one of its lists, or acted on one
    lists: int  # that an impression reported
    clicks: int  # at most one for each list and item
    conversions: dict[str, int]  # by type
    value: float
    clicks_per_list: float | None  # among the lists that an impression reported
    lift: Lifts | None


class Report(Struct, frozen=True):
    """A scenario's latest A/B test. `variants` is empty if it has had none.

    `basis` is what lifts divide by: the `users` who were shown a list, or the variants' `shares` if impressions are
    missing. `earlier` holds the tests before this one, newest first.
    """

    scenario: str
    started: float | None = None
    ended: float | None = None
    baseline: str | None = None
    basis: Literal["users", "shares"] = "shares"
    variants: dict[str, VariantReport] = {}
    split_is_off: bool = False
    warnings: list[str] = []
    earlier: list[Report] = []
