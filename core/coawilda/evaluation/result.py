"""One model's ranks, and the figures that follow from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from coawilda.config import Config
from coawilda.errors import InputError
from coawilda.evaluation.metrics import Estimate, difference, flattened, gains, hits, measure, share, verdict_of
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.scores import Scores
from coawilda.evaluation.selection import ScoredEvents
from coawilda.kernels.arrays import Array

COVERAGE_LENGTH = 10
_CURVE_POINTS = 40
_FEWEST_PER_POINT = 100


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`result["dcg@100"]` is any figure of `summary()`. Ranks count from 1; 0 is an item that was not in the list."""

    model: str
    config: Config
    protocol: Protocol
    test_set: ScoredEvents
    ranks: Array  # one for each of the test events
    sampled: Array  # the test events that also got a list, and a rank among all items
    full_ranks: Array  # one for each of those
    validation_ranks: Array
    listed_items: int  # distinct, in those lists
    catalogue_items: int
    seconds: float  # of CPU
    slates: Scores | None = None  # if the log has impressions

    def __getitem__(self, name: str) -> Any:
        return self._summary[name]

    def __repr__(self) -> str:
        return f"<Result {self.model}: dcg@100 {self['dcg@100']:.4f} on {len(self.ranks):,} events>"

    def summary(self) -> dict[str, Any]:
        """Every figure, as `coawilda evaluate --json` prints it."""
        return dict(self._summary)

    def columns(self) -> dict[str, list[Any]]:
        """A row for each scored event, ready for a data frame. None is a miss, or an event outside the sample."""
        tests = self.test_set.tests
        full_ranks = np.zeros_like(self.ranks)
        full_ranks[self.sampled] = self.full_ranks
        return {
            "position": tests["position"].tolist(),
            "timestamp": [_or_none(time) for time in tests["time"].tolist()],
            "user_id": [self.test_set.user_ids[user] for user in tests["user"].tolist()],
            "item_id": [self.test_set.item_ids[item] for item in tests["item"].tolist()],
            "new_user": tests["new_user"].tolist(),
            "new_item": tests["new_item"].tolist(),
            "rank": [rank or None for rank in self.ranks.tolist()],
            "full_rank": [rank or None for rank in full_ranks.tolist()],
        }

    def lead_over(self, other: Result, cutoff: float = 100) -> Estimate:
        """This model's DCG less the other's, event by event: a far sharper test than whether two intervals overlap."""
        if not self.is_paired_with(other):
            raise InputError(f"{self.model} and {other.model} were scored on different events")
        return difference(self._gains(cutoff) - other._gains(cutoff), self.test_set.tests["user"])

    def verdict_against(self, other: Result) -> str:
        """`better`, `worse` or `no clear difference`, by the paired interval of DCG@100."""
        return verdict_of(self.lead_over(other))

    def is_paired_with(self, other: Result) -> bool:
        return np.array_equal(self.test_set.tests["place"], other.test_set.tests["place"])

    def _gains(self, cutoff: float) -> Array:
        """Each event's DCG. Past the depth of `ranks`, the misses in the sample stand for all misses."""
        if cutoff <= self.protocol.cutoffs[-1]:
            return gains(self.ranks, cutoff)
        if len(self.sampled) == len(self.ranks):
            return gains(self.full_ranks, cutoff)
        values, missed = gains(self.ranks), self.ranks == 0
        probed = missed[self.sampled]
        if len(tail := gains(self.full_ranks[probed], cutoff)):
            values[missed] = tail.mean()
            # These add up to nothing, but carry the sample's own error into the interval.
            values[self.sampled[probed]] += (tail - tail.mean()) * missed.sum() / len(tail)
        return values

    @cached_property
    def _summary(self) -> dict[str, Any]:
        tests, sampled = self.test_set.tests, len(self.sampled)
        whole = {"dcg": share(self._gains(math.inf), tests["user"])} if sampled else {}
        summary = {
            "model": self.model,
            **self._figures(self.ranks, tests, whole),
            **({f"coverage@{COVERAGE_LENGTH}": self.listed_items / max(self.catalogue_items, 1)} if sampled else {}),
            "sampled": sampled,
            "interactions": self.test_set.interactions,
            "cpu_seconds": self.seconds,
            "events_per_s": self.test_set.interactions / max(self.seconds, 1e-6),
        }
        for group in ("new_item", "new_user"):
            summary[f"{group}s"] = self._figures(self.ranks[tests[group]], tests[tests[group]], {})
        if self.protocol.validate_from is not None:
            summary["validation"] = self._figures(self.validation_ranks, self.test_set.validation, {})
        if self.slates:
            summary["slates"] = {name: value for name, value in self.slates.summary().items() if name != "model"}
        return summary | {"curve": self._curve(), "config": self.config.model_dump(exclude_defaults=True)}

    def _figures(self, ranks: Array, tests: Array, more: dict[str, Estimate]) -> dict[str, Any]:
        return {"scored": len(ranks), **flattened(measure(ranks, tests["user"], self.protocol.cutoffs) | more)}

    def _curve(self) -> list[dict[str, Any]]:
        """Means over equal runs of scored events. `scored` and `time` are those at the end of each run."""
        points = min(max(len(self.ranks) // _FEWEST_PER_POINT, 1), _CURVE_POINTS)
        ends = np.linspace(0, len(self.ranks), points + 1).astype(int).tolist()
        series = {"dcg@100": gains(self.ranks, 100), "recall@10": hits(self.ranks, 10)}
        if len(self.sampled) == len(self.ranks):
            series["dcg"] = gains(self.full_ranks)
        return [
            {"scored": end, "time": _or_none(self.test_set.tests["time"].item(end - 1))}
            | {name: float(values[begin:end].mean()) for name, values in series.items()}
            for begin, end in pairwise(ends)
        ]


def _or_none(time: float) -> float | None:
    return None if math.isnan(time) else time
