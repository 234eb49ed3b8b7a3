"""Builds queries, finds candidates and orders them."""

import numpy as np

from coawilda.data.ledger import Facts
from coawilda.data.users import latest_liked
from coawilda.kernels.arrays import NO_ROWS, Rows
from coawilda.kernels.ragged import values_of
from coawilda.kernels.top_k import place_of_row, rank_of
from coawilda.learner import Learner
from coawilda.models.base import Model
from coawilda.native.methods import compiled
from coawilda.pipeline.candidates import Scout
from coawilda.pipeline.cursors import from_cursor
from coawilda.pipeline.eligibility import Gate, Rule
from coawilda.pipeline.lists import ListOptions
from coawilda.steps import HISTORY, STRANGER, Query

_LESSON_LIST = 10


class Ranker:
    def __init__(self, facts: Facts, learner: Learner) -> None:
        self.facts, self.learner = facts, learner
        self.gate = Gate(facts)
        self.scout = Scout(self.gate)

    def user_row(self, user_id: str | None) -> int:
        return STRANGER if user_id is None else self.facts.users.ids.rows.get(user_id, STRANGER)

    def rule(self, user_row: int, options: ListOptions, had: Rows = NO_ROWS) -> Rule:
        """`had` are items that count as seen although they are not in the user's list."""
        facts, include_seen = self.facts, options.get("include_seen", False)
        barred = [had] if len(had) and not include_seen else []
        if names := options.get("exclude"):
            barred.append(facts.catalogue.ids.known_rows(names))
        if names := options.get("exclude_category"):
            barred.append(facts.catalogue.members(names))
        if cursor := options.get("cursor"):
            barred.append(from_cursor(cursor, facts.item_rows))
        now, categories = options.get("now"), options.get("category")
        return Rule(
            user_row,
            facts.now if now is None else now,
            include_seen,
            np.concatenate(barred) if barred else NO_ROWS,
            bool(categories),
            facts.catalogue.members(categories) if categories else NO_ROWS,
        )

    @compiled
    def query(self, rule: Rule) -> Query:
        facts, tally = self.facts, self.learner.sampler.urn.tally[0]
        history, strengths = np.empty(HISTORY, np.int32), np.empty(HISTORY, np.float32)
        length = seen_count = 0
        if rule.user_row != STRANGER:
            seen = values_of(facts.users.seen.lists, rule.user_row)
            length = latest_liked(seen, facts.feedback.weights, tally.typical_weight or 1.0, history, strengths)
            seen_count = len(seen)
        user_row, now, repeats = rule.user_row if length else STRANGER, facts.clock[0].now, self._repeats(rule)
        return Query(user_row, history[:length], strengths[:length], now, tally.steps, seen_count, repeats)

    @compiled
    def model_for(self, model: Model, query: Query) -> Model:
        return model if model.can_score(query) else self.learner.trending

    @compiled
    def rank(self, user_row: int, item_row: int, depth: int) -> int:
        """An item's place, from 1, in the user's list of `depth`. 0 if it is not there."""
        rule = self.gate.plain_rule(user_row, False)
        query = self.query(rule)
        model = self.model_for(self.learner.model, query)
        candidates = self.scout.candidates(model, query, rule, depth)
        place = place_of_row(candidates, item_row)
        rank = 0 if place < 0 else rank_of(self.scout.scores(model, query, candidates), candidates, place)
        return rank if rank <= depth else 0

    @compiled
    def give_lesson(self, user_row: int, item_row: int) -> None:
        """Show the model the list that this user would get, and the item that they are about to choose."""
        model = self.learner.model
        rule = self.gate.plain_rule(user_row, model.wants_repeats())
        query = self.query(rule)
        model.study(query, self.scout.candidates(model, query, rule, _LESSON_LIST), item_row)

    @compiled
    def _repeats(self, rule: Rule) -> Rows | None:
        if not rule.include_seen:
            return None
        if rule.user_row == STRANGER:
            return np.empty(0, np.int32)
        events, weights = values_of(self.facts.users.histories.lists, rule.user_row), self.facts.feedback.weights
        rows, count = np.empty(len(events), np.int32), 0
        for event in events:
            rows[count] = event.item_row
            count += weights[event.type] > 0
        return rows[:count]
