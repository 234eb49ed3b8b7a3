"""A model's figures on a set of cases: held-out items, slates or simulated visits."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coawilda.errors import InputError
from coawilda.evaluation.metrics import Estimate, difference, flattened, share, verdict_of
from coawilda.kernels.arrays import Array, Doubles


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """`scores["mrr@20"]` is any figure of `summary()`. The first measure is the one by which models are compared."""

    model: str
    users: Array  # a number for the user of each case
    measures: dict[str, Doubles]  # each has a value for each case, from 0 to `ceiling`
    ceiling: float = 1.0
    facts: dict[str, Any] = field(default_factory=dict)  # figures of the whole run
    cases: dict[str, list[Any]] = field(default_factory=dict)  # columns that describe each case

    def __getitem__(self, name: str) -> Any:
        return self.summary()[name]

    def __repr__(self) -> str:
        return f"<Scores {self.model}: {self.main} {self[self.main]:.4f} on {len(self.users):,} cases>"

    @property
    def main(self) -> str:
        return next(iter(self.measures))

    def summary(self) -> dict[str, Any]:
        """Every figure, as `--json` prints it."""
        means = {name: self._scaled(share(values / self.ceiling, self.users)) for name, values in self.measures.items()}
        return {"model": self.model, "scored": len(self.users), **flattened(means), **self.facts}

    def columns(self) -> dict[str, list[Any]]:
        """A row for each case, ready for a data frame."""
        return self.cases

    def is_paired_with(self, other: Scores) -> bool:
        return self.main == other.main and np.array_equal(self.users, other.users)

    def lead_over(self, other: Scores) -> Estimate:
        """This model's main measure less the other's, case by case."""
        if not self.is_paired_with(other):
            raise InputError(f"{self.model} and {other.model} were scored on different cases")
        leads = self.measures[self.main] - other.measures[self.main]
        return self._scaled(difference(leads / self.ceiling, self.users))

    def verdict_against(self, other: Scores) -> str:
        return verdict_of(self.lead_over(other))

    def _scaled(self, estimate: Estimate) -> Estimate:
        return Estimate(*(self.ceiling * bound for bound in estimate))


def numbered(user_ids: list[str]) -> Array:
    """Each id as a number, counting from 0 in order of first appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(user_id, len(numbers)) for user_id in user_ids], np.int64)
