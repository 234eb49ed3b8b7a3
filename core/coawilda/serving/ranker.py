"""Builds queries, finds candidates and orders them."""

import numpy as np

from coawilda.arrays import NO_ROWS, Floats, Rows
from coawilda.facts.ledger import Facts
from coawilda.facts.users import SEEN_ITEM, latest_liked
from coawilda.learner import Learner
from coawilda.lists import ListOptions
from coawilda.models.base import Model
from coawilda.serving.candidates import find_candidates
from coawilda.serving.cursors import from_cursor
from coawilda.serving.eligibility import Gate, Rule
from coawilda.serving.selection import rank_of
from coawilda.steps import HISTORY, STRANGER, Query

_LESSON_LIST = 10
_NOTHING_SEEN = np.zeros(0, SEEN_ITEM)


class Ranker:
    def __init__(self, facts: Facts, learner: Learner) -> None:
        self.facts, self.learner = facts, learner
        self.gate = Gate(facts)
        rows, strengths = np.zeros(HISTORY, np.int32), np.zeros(HISTORY, np.float32)
        self._histories = [(rows[:length], strengths[:length]) for length in range(HISTORY + 1)]  # scratch, by length

    def user_row(self, user_id: str | None) -> int:
        return STRANGER if user_id is None else self.facts.users.ids.rows.get(user_id, STRANGER)

    def rule(self, user_row: int, options: ListOptions, had: Rows = NO_ROWS) -> Rule:
        """`had` are items that count as seen although they are not in the user's list."""
        facts = self.facts
        seen = _NOTHING_SEEN if user_row == STRANGER else facts.users.seen[user_row]
        if not options:
            return Rule(seen, facts.now, False, had)
        now, include_seen = options.get("now"), options.get("include_seen", False)
        barred = [had] if len(had) and not include_seen else []
        if names := options.get("exclude"):
            barred.append(facts.catalogue.ids.known_rows(names))
        if names := options.get("exclude_category"):
            barred.append(facts.catalogue.members(names))
        if cursor := options.get("cursor"):
            barred.append(from_cursor(cursor, facts.item_rows))
        within = facts.catalogue.members(names) if (names := options.get("category")) else None
        return Rule(
            seen,
            facts.now if now is None else float(now),
            include_seen,
            np.concatenate(barred) if barred else NO_ROWS,
            within,
        )

    def query(self, user_row: int, rule: Rule, recent: Rows = NO_ROWS) -> Query:
        """`recent` are items newer than anything in the user's history, oldest first."""
        facts = self.facts
        serial, _, _, typical_weight = self.learner.sampler.urn.tally.item(0)
        length = latest_liked(rule.seen, facts.feedback.weights, typical_weight or 1.0, *self._histories[HISTORY])
        history, strengths = self._histories[length]
        if len(recent):
            merged = dict.fromkeys(recent[::-1].tolist(), 1.0)
            for row, strength in zip(history.tolist(), strengths.tolist(), strict=True):
                merged.setdefault(row, strength)
            history = np.array(list(merged)[:HISTORY], np.int32)
            strengths = np.array(list(merged.values())[:HISTORY], np.float32)
        repeats = np.concatenate([self._liked_events(user_row), recent]) if rule.include_seen else None
        seen_count = len(rule.seen) + len(recent)
        return Query(user_row if length else STRANGER, history, strengths, facts.now, serial, seen_count, repeats)

    def model_for(self, query: Query) -> Model:
        model = self.learner.model
        return model if model.can_score(query) else self.learner.trending

    def rank(self, user_id: str, item_row: int, depth: int | None) -> int | None:
        user_row = self.user_row(user_id)
        rule = self.rule(user_row, {})
        query = self.query(user_row, rule)
        model = self.model_for(query)
        candidates = find_candidates(self.gate, model, query, rule, depth or self.facts.item_rows)
        rank = rank_of(self.scores(model, query, candidates), candidates, item_row)
        return rank if 0 < rank <= (depth or rank) else None

    def scores(self, model: Model, query: Query, candidates: Rows) -> Floats:
        scores = np.ascontiguousarray(model.score(query, candidates), np.float32)
        if scores.shape != candidates.shape:
            raise ValueError(f"{type(model).__name__} gave {scores.shape} scores for {len(candidates)} candidates")
        return scores

    def give_lesson(self, user_row: int, item_row: int) -> None:
        """Show the model the list that this user would get, and the item that they are about to choose."""
        model = self.learner.model
        rule = self.rule(user_row, {"include_seen": model.wants_repeats()})
        query = self.query(user_row, rule)
        model.study(query, find_candidates(self.gate, model, query, rule, _LESSON_LIST), item_row)

    def _liked_events(self, user_row: int) -> Rows:
        if user_row == STRANGER:
            return NO_ROWS
        events = self.facts.users.histories[user_row]
        rows: Rows = events["item_row"][self.facts.feedback.weights[events["type"]] > 0]
        return rows
