"""The stored scenarios, with their tests."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from coawilda.errors import InputError
from coawilda.events import Interaction, Scenario, ScenarioDeletion
from coawilda.kernels.arrays import State
from coawilda.scenarios.assignment import Assignment
from coawilda.scenarios.experiment import Arm, Experiment
from coawilda.scenarios.participants import Participants
from coawilda.scenarios.report import Report

_MOST_PHASES = 50  # a further change of shares starts a new test
_FINISHED_KEPT = 10


class Choice(NamedTuple):
    """What a scenario holds for one user."""

    definition: Scenario
    variant: str | None = None
    tag: str | None = None  # None if the list is not counted in a test

    @property
    def options(self) -> dict[str, Any]:
        """The scenario's, with the variant's on top."""
        own = {} if self.variant is None else self.definition.variants[self.variant].options
        options = {**self.definition.options, **own}
        if "filter" in own and "filter" in self.definition.options:
            options["filter"] = {"$and": [self.definition.options["filter"], own["filter"]]}
        return options


@dataclass
class _Entry:
    definition: Scenario
    assignment: Assignment
    experiment: Experiment | None = None
    finished: list[Report] = field(default_factory=list)  # newest first


class Scenarios:
    """Definitions, assignments and results. They follow from the log alone, so every replica has the same.

    A test goes on while shares change, variants come and go, or the options that they have in common change. It ends
    when a variant's own options change, since its results would then mix two things, or when no variants are left.
    """

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._arms: dict[int, Arm] = {}  # of running tests
        self._last_arm_number = 0
        self._participants = participants = Participants(self._arms)
        self.forget_user, self.forget_item = participants.forget_user, participants.forget_item
        self.merge_users = participants.merge_users

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def is_active(self) -> bool:
        """Whether any test is running. If none is, `observe` need not be called."""
        return bool(self._arms)

    def definition(self, name: str) -> Scenario | None:
        return entry.definition if (entry := self._entries.get(name)) else None

    def definitions(self) -> list[Scenario]:
        return [self._entries[name].definition for name in sorted(self._entries)]

    def choose(self, name: str, user_id: str | None) -> Choice | None:
        """None for an unknown scenario. A visitor with no id gets the largest variant, and is not counted."""
        if (entry := self._entries.get(name)) is None:
            return None
        if entry.experiment is None:
            return Choice(entry.definition)
        arms = entry.experiment.phases[-1]
        if user_id is None:
            return Choice(entry.definition, max(arms.values(), key=lambda arm: arm.share).variant)
        variant = entry.assignment.variant(user_id)
        return Choice(entry.definition, variant, arms[variant].tag)

    def report(self, name: str) -> Report | None:
        if (entry := self._entries.get(name)) is None:
            return None
        running = [entry.experiment.report(next(iter(entry.definition.variants)))] if entry.experiment else []
        latest, *earlier = [*running, *entry.finished] or [Report(name)]
        return replace(latest, earlier=earlier)

    def apply(self, event: Scenario | ScenarioDeletion, time: float | None) -> None:
        if isinstance(event, Scenario):
            self._define(event, time)
        elif entry := self._entries.pop(event.name, None):
            self._finish(entry, time)
        if not self._arms:
            self._participants.clear()

    def observe(self, interaction: Interaction, weight: float, time: float) -> None:
        """Count an interaction that is no retry. `weight` is above 0 for liking."""
        self._participants.observe(interaction, weight, time)

    def state(self) -> State:
        entries = [
            {
                "definition": entry.definition,
                "buckets": [(name, owned.tolist()) for name, owned in entry.assignment.buckets.items()],
                "experiment": entry.experiment.state() if entry.experiment else None,
                "finished": entry.finished,
            }
            for entry in self._entries.values()
        ]
        return {"entries": entries, "last_arm_number": self._last_arm_number, **self._participants.state()}

    def restore(self, state: State) -> None:
        self._entries.clear()
        self._arms.clear()
        for saved in state["entries"]:
            definition = msgspec.convert(saved["definition"], Scenario)
            entry = self._entries[definition.name] = _Entry(
                definition,
                Assignment(definition.name, dict(saved["buckets"])),
                saved["experiment"] and Experiment.restored(definition.name, saved["experiment"]),
                msgspec.convert(saved["finished"], list[Report]),
            )
            self._enlist(entry)
        self._last_arm_number = state["last_arm_number"]
        self._participants.restore(state)

    def _define(self, definition: Scenario, time: float | None) -> None:
        name, variants = definition.name, definition.variants
        shares = {key: variant.share for key, variant in variants.items()}
        if shares and not (0 < sum(shares.values()) < math.inf and min(shares.values()) >= 0):
            raise InputError(f"the shares of the scenario {name!r:.40} must add up to 1")
        entry = self._entries.setdefault(name, _Entry(definition, Assignment(name, {})))
        before = entry.assignment.shares
        if variants:
            entry.assignment = entry.assignment.with_shares(shares)
        is_new_phase = entry.assignment.shares != before
        if entry.experiment and not _goes_on(entry.experiment, entry.definition, definition, is_new_phase):
            self._finish(entry, time)
        entry.definition = definition
        if variants and (entry.experiment is None or is_new_phase):
            entry.experiment = entry.experiment or Experiment(name, None if time is None else float(time))
            entry.experiment.begin_phase(entry.assignment.shares, self._arm_numbers())
            self._enlist(entry)

    def _arm_numbers(self) -> Iterator[int]:
        while True:
            self._last_arm_number += 1
            yield self._last_arm_number

    def _enlist(self, entry: _Entry) -> None:
        if entry.experiment:
            self._arms.update((arm.number, arm) for arm in entry.experiment.arms())

    def _finish(self, entry: _Entry, time: float | None) -> None:
        if experiment := entry.experiment:
            last = replace(experiment.report(next(iter(entry.definition.variants))), ended=time)
            entry.experiment, entry.finished = None, [last, *entry.finished][:_FINISHED_KEPT]
            for arm in experiment.arms():
                del self._arms[arm.number]


def _goes_on(experiment: Experiment, old: Scenario, new: Scenario, is_new_phase: bool) -> bool:
    """A name that comes back may stand for something else, and so counts as a change of options."""
    tested = {arm.variant for arm in experiment.arms()}.intersection(new.variants)
    is_same = all(name in old.variants and old.variants[name].options == new.variants[name].options for name in tested)
    return bool(tested) and is_same and len(experiment.phases) + is_new_phase <= _MOST_PHASES
