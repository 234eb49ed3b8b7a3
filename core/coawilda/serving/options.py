"""Joins a request's options with those of its scenario."""

from typing import Any, cast

from msgspec import Struct

from coawilda.data.facts import Facts
from coawilda.errors import InputError
from coawilda.events import Scenario
from coawilda.pipeline.lists import ListOptions
from coawilda.pipeline.rules import NO_RULES, Rules


class Settled(Struct, gc=False):
    """All that a list is asked for."""

    options: ListOptions
    rules: Rules
    length: int | None  # None if neither the request nor its scenario gave one
    scenario: str | None = None
    variant: str | None = None
    tag: str | None = None


class Settler:
    """It reads each scenario's rules once, rather than for every list."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._read: dict[str, tuple[Scenario, dict[str | None, Rules]]] = {}

    def settle(self, user_id: str | None, length: int | None, options: ListOptions) -> Settled:
        """Only the request's own rules are checked against the catalogue: a sale that ends must not break a page."""
        attributes = self._facts.index.table
        if (name := options.get("scenario")) is None:
            return Settled(options, NO_RULES.with_options(options, attributes), length)
        choice = self._facts.scenarios.choose(name, user_id) if isinstance(name, str) else None
        if choice is None:
            raise InputError(f"scenario: there is none named {name!r:.110}")
        rules = self._rules(choice.definition)[choice.variant].with_options(options, attributes)
        merged: dict[str, Any] = {**choice.options, **options}
        length = merged.get("n") if length is None else length
        return Settled(cast(ListOptions, merged), rules, length, name, choice.variant, choice.tag)

    def _rules(self, scenario: Scenario) -> dict[str | None, Rules]:
        """By variant."""
        known = self._read.get(scenario.name)
        if known is None or known[0] is not scenario:
            common = NO_RULES.with_options(scenario.options)
            rules: dict[str | None, Rules] = {None: common}
            rules.update((name, common.with_options(variant.options)) for name, variant in scenario.variants.items())
            self._read = {name: entry for name, entry in self._read.items() if self._facts.scenarios.definition(name)}
            known = self._read[scenario.name] = scenario, rules
        return known[1]
