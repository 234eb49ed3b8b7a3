"""One A/B test: the sums that it keeps, and its report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec.structs import replace

from coawilda.kernels.arrays import Doubles, State
from coawilda.scenarios.report import Lift, Lifts, Report, VariantReport
from coawilda.scenarios.statistics import GROUPS, Sample, is_split_off, lift
from coawilda.scenarios.tags import tag_of

# Metrics are numbered, and each type of conversion takes the next number after these.
USERS, SHOWN_USERS, LISTS, CLICKS, SHOWN_CLICKS, VALUE, FIRST_CONVERSION = range(7)

_ERROR_RATE = 0.05  # for all the lifts of a report together
_MOST_TYPES = 50
_COMPLETE = 0.95  # of clicks came from lists that an impression reported
_ZEROS = np.zeros(GROUPS)


@dataclass(eq=False)
class Arm:
    """A variant during one phase of a test. A phase lasts until the shares change."""

    number: int  # unique among all tests, and carried by its lists' ids
    experiment: Experiment
    variant: str
    share: float
    sums: dict[int, Doubles] = field(default_factory=dict)  # by metric, for each group of users

    @cached_property
    def tag(self) -> str:
        return tag_of(self.number, f"{self.experiment.scenario} {self.variant} {self.experiment.started}")

    def add(self, metric: int, group: int, amount: float) -> None:
        if metric not in self.sums:
            self.sums[metric] = np.zeros(GROUPS)
        self.sums[metric][group] += amount

    def total(self, metric: int) -> float:
        return float(self.sums.get(metric, _ZEROS).sum())

    def sample(self, metric: int, by_users: bool) -> Sample:
        sizes = self.sums.get(SHOWN_USERS, _ZEROS) if by_users else np.full(GROUPS, self.share)
        return Sample(self.sums.get(metric, _ZEROS), sizes)


class Experiment:
    """The running totals of a scenario's variants."""

    def __init__(self, scenario: str, started: float | None) -> None:
        self.scenario, self.started = scenario, started
        self.phases: list[dict[str, Arm]] = []
        self.has_forgotten_users = False  # who would be counted again if they came back
        self._types: dict[str, str] = {}  # the first spelling of each type of conversion, by its key

    def arms(self) -> Iterator[Arm]:
        return (arm for phase in self.phases for arm in phase.values())

    def begin_phase(self, shares: Mapping[str, float], numbers: Iterator[int]) -> None:
        self.phases.append({name: Arm(next(numbers), self, name, share) for name, share in shares.items()})

    def conversion_metric(self, key: str, spelling: str) -> int:
        if key not in self._types and len(self._types) >= _MOST_TYPES:
            key = spelling = "other"
        self._types.setdefault(key, spelling)
        return FIRST_CONVERSION + list(self._types).index(key)

    def report(self, baseline: str) -> Report:
        names = dict.fromkeys([*self.phases[-1], *(arm.variant for arm in self.arms())])
        totals = {name: self._totals(name) for name in names}
        unreported = [name for name, total in totals.items() if total[USERS] and not total[LISTS]]
        mismatch = self._mismatch(unreported)
        is_complete = all(total[SHOWN_CLICKS] >= _COMPLETE * total[CLICKS] for total in totals.values())
        by_users = is_complete and not (unreported or mismatch or self.has_forgotten_users)

        variants = {}
        for name, total in totals.items():
            lifts = None if name == baseline else self._lifts(baseline, name, by_users, len(names) - 1, not mismatch)
            variants[name] = VariantReport(
                share=self.phases[-1][name].share if name in self.phases[-1] else 0.0,
                users=round(total[USERS]),
                lists=round(total[LISTS]),
                clicks=round(total[CLICKS]),
                conversions=dict(zip(self._types.values(), map(round, total[FIRST_CONVERSION:]), strict=True)),
                value=round(total[VALUE], 6) + 0.0,
                clicks_per_list=total[SHOWN_CLICKS] / total[LISTS] if total[LISTS] else None,
                lift=lifts,
            )
        basis: Literal["users", "shares"] = "users" if by_users else "shares"
        warnings = self._warnings(mismatch, unreported)
        return Report(self.scenario, self.started, None, baseline, basis, variants, bool(mismatch), warnings)

    def state(self) -> State:
        phases = [
            [
                [arm.number, arm.variant, arm.share, [(metric, sums.tobytes()) for metric, sums in arm.sums.items()]]
                for arm in phase.values()
            ]
            for phase in self.phases
        ]
        types = list(self._types.items())
        return {"started": self.started, "phases": phases, "types": types, "forgot": self.has_forgotten_users}

    @classmethod
    def restored(cls, scenario: str, state: State) -> Experiment:
        experiment = cls(scenario, state["started"])
        experiment._types, experiment.has_forgotten_users = dict(state["types"]), state["forgot"]
        for arms in state["phases"]:
            experiment.phases.append(phase := {})
            for number, variant, share, sums in arms:
                arrays = {metric: np.frombuffer(raw).copy() for metric, raw in sums}
                phase[variant] = Arm(number, experiment, variant, share, arrays)
        return experiment

    def _totals(self, variant: str) -> list[float]:
        arms = [arm for arm in self.arms() if arm.variant == variant]
        return [sum(arm.total(metric) for arm in arms) for metric in range(FIRST_CONVERSION + len(self._types))]

    def _lifts(self, baseline: str, variant: str, by_users: bool, comparisons: int, is_sound: bool) -> Lifts:
        pairs = [(phase[baseline], phase[variant]) for phase in self.phases if baseline in phase and variant in phase]

        def of(metric: int, sharers: int = 1) -> Lift:
            """Clicks, value and the conversions each get a third of the error rate."""
            samples = [(first.sample(metric, by_users), second.sample(metric, by_users)) for first, second in pairs]
            found = lift(samples, _ERROR_RATE / (3 * sharers * comparisons))
            return found if is_sound else replace(found, significant=False)

        numbered = enumerate(self._types.values(), FIRST_CONVERSION)
        return Lifts(of(CLICKS), of(VALUE), {name: of(metric, len(self._types)) for metric, name in numbered})

    def _mismatch(self, unreported: list[str]) -> list[Arm]:
        """The arms of a phase whose users are out of keeping with its shares, if there is one."""
        for phase in reversed(self.phases):
            arms = [arm for arm in phase.values() if arm.share and arm.variant not in unreported]
            if arms and is_split_off([arm.total(SHOWN_USERS) for arm in arms], [arm.share for arm in arms]):
                return arms
        return []

    def _warnings(self, mismatch: list[Arm], unreported: list[str]) -> list[str]:
        warnings = []
        if mismatch:
            counts = [f"{arm.variant} has {arm.total(SHOWN_USERS):,.0f} users for {arm.share:.1%}" for arm in mismatch]
            warnings.append(
                f"The split is off: {', '.join(counts)}. A variant may be failing, cached, or reported differently, "
                "so no lift is marked significant."
            )
        if unreported:
            warnings.append(
                f"No impressions came for {', '.join(unreported)}, so the split cannot be checked there, and users "
                "counts only those who acted. Lifts compare the totals for each share."
            )
        if self.has_forgotten_users:
            warnings.append("The test has more users than are remembered, so one who returns may be counted again.")
        return warnings
