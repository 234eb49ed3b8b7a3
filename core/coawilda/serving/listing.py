"""The kinds of list, and what they share: paging, diversity and reasons."""

from collections.abc import Sequence

import numpy as np

from coawilda.arrays import NO_ROWS, Floats, Rows
from coawilda.errors import InputError
from coawilda.lists import ListOptions, Ranking, Reason
from coawilda.models.base import Model
from coawilda.serving.cursors import DEEPEST, from_cursor, to_cursor
from coawilda.serving.ranker import Ranker, with_recent
from coawilda.serving.selection import best
from coawilda.steps import STRANGER, Query

_TOPIC_WEIGHT = 0.25  # topics are coarse beside shared words and shared readers
_CHOICES_PER_PLACE = 10
_CAUSES = 3
_LEAST_CAUSE = 0.03  # of the deviation of the candidates' scores
_TOPIC_WORDS = 5


class Lister(Ranker):
    def recommend(
        self,
        user_id: str | None,
        count: int,
        recent_ids: Sequence[str],
        given: Sequence[str] | None,
        options: ListOptions,
    ) -> Ranking:
        ids = self.facts.catalogue.ids
        user_row = self.user_row(user_id)
        recent = ids.known_rows(recent_ids) if recent_ids else NO_ROWS
        rule = self.rule(user_row, options, recent)
        query = with_recent(self.query(rule), recent) if len(recent) else self.query(rule)
        model = self.model_for(query)
        if given is None:
            candidates = self.scout.candidates(model, query, rule, _choices(count, options))
        else:
            rows = ids.known_rows(given)
            candidates = self.gate.admit(rule, rows[np.isin(rows, rule.pool)] if rule.is_narrowed else rows)
        return self._list(model, query, candidates, count, options)

    def trending(self, user_id: str | None, count: int, options: ListOptions) -> Ranking:
        user_row = self.user_row(user_id)
        rule = self.rule(user_row, options)
        query, model = self.query(rule), self.learner.trending
        candidates = self.scout.candidates(model, query, rule, _choices(count, options))
        return self._list(model, query, candidates, count, options)

    def similar(self, item_row: int, count: int, options: ListOptions) -> Ranking:
        query = self._about(item_row)
        rule = self.rule(STRANGER, {**options, "include_seen": False}, query.history)
        candidates = self.scout.candidates(self.learner.model, query, rule, 4 * _choices(count, options))
        parts = self._likeness(query, candidates)
        scores = np.stack(list(parts.values())).sum(axis=0).astype(np.float32)
        places = self._choose(scores, candidates, count, options)
        reasons = None
        if options.get("explain"):
            source = self.facts.catalogue.ids.names_of(query.history)
            reasons = [
                Reason({name: part.item(place) for name, part in parts.items()}, source, self._words(candidates[place]))
                for place in places
            ]
        return self._page(candidates, scores, places, False, reasons, options)

    def _list(self, model: Model, query: Query, candidates: Rows, count: int, options: ListOptions) -> Ranking:
        scores = self.scores(model, query, candidates)
        places = self._choose(scores, candidates, count, options)
        personalized = len(query.history) > 0 and model.is_personal
        reasons = self._reasons(model, query, candidates, scores, places) if options.get("explain") else None
        return self._page(candidates, scores, places, personalized, reasons, options)

    def _page(
        self,
        candidates: Rows,
        scores: Floats,
        places: Rows,
        personalized: bool,
        reasons: list[Reason] | None,
        options: ListOptions,
    ) -> Ranking:
        rows = served = candidates.take(places)
        if cursor := options.get("cursor"):
            served = np.concatenate([from_cursor(cursor, self.facts.item_rows), rows])
        cursor = to_cursor(served) if len(rows) < len(candidates) and len(served) < DEEPEST else None
        return Ranking(
            self.facts.catalogue.ids.names_of(rows), scores.take(places).tolist(), personalized, cursor, reasons
        )

    def _choose(self, scores: Floats, candidates: Rows, count: int, options: ListOptions) -> Rows:
        """The best places, or with diversity, those of greatest marginal relevance (Carbonell and Goldstein)."""
        places = best(scores, candidates, _choices(count, options))
        diversity = options.get("diversity")
        if not diversity or len(places) < 2:
            return places
        rows = candidates[places]
        relevance = np.linspace(1, 0, len(places))  # by rank, which means the same for every model
        overlap = np.zeros(len(places))
        picks = [0]
        while len(picks) < min(count, len(places)):
            last = int(rows[picks[-1]])
            likeness = sum(self._likeness(self._about(last), rows).values()) + self._shares_category(last, rows)
            overlap = np.maximum(overlap, likeness)
            merit = (1 - diversity) * relevance - diversity * overlap
            merit[picks] = -np.inf
            picks.append(int(merit.argmax()))
        return places[picks]

    def _about(self, item_row: int) -> Query:
        history = np.array([item_row], np.int32)
        return Query(STRANGER, history, np.ones(1, np.float32), self.facts.now, self.learner.serial, 1)

    def _likeness(self, query: Query, rows: Rows) -> dict[str, Floats]:
        mixtures = self.learner.mixtures
        topics = np.minimum(mixtures[rows], mixtures[query.history[0]]).sum(axis=1)
        return {**self.learner.model.likeness(query, rows), "topics": np.float32(_TOPIC_WEIGHT) * topics}

    def _shares_category(self, item_row: int, rows: Rows) -> Floats:
        catalogue = self.facts.catalogue
        return np.float32(0.5) * catalogue.in_any(catalogue.description(item_row).categories, rows)

    def _reasons(self, model: Model, query: Query, candidates: Rows, scores: Floats, places: Rows) -> list[Reason]:
        if len(places) == 0:
            return []
        rows = candidates[places]
        causes = self._causes(model, query, rows, _LEAST_CAUSE * float(scores.std()))
        return list(
            map(Reason, model.contributions(query, candidates, places), causes, map(self._words, rows.tolist()))
        )

    def _causes(self, model: Model, query: Query, rows: Rows, least: float) -> list[list[str]]:
        """For each row, the history items whose silencing lowers its score by more than `least`."""
        names = self.facts.catalogue.ids.names_of(query.history)
        scores = self.scores(model, query, rows)
        losses = np.zeros((len(rows), len(names)), np.float32)
        for index in range(len(names)):
            strengths = query.strengths.copy()
            strengths[index] = 0
            losses[:, index] = scores - self.scores(model, query._replace(strengths=strengths), rows)
        return [[names[index] for index in np.argsort(-loss)[:_CAUSES] if loss[index] > least] for loss in losses]

    def _words(self, item_row: int) -> list[str]:
        mixture = self.learner.mixtures[item_row]
        return self.learner.topics.words(int(mixture.argmax()), _TOPIC_WORDS) if mixture.any() else []


def _choices(count: int, options: ListOptions) -> int:
    """How many of the best a list of `count` is chosen from."""
    diversity = options.get("diversity", 0)
    if count < 1:
        raise InputError(f"n must be at least 1, not {count}")
    if not 0 <= diversity <= 1:
        raise InputError(f"diversity must lie between 0 and 1, not {diversity}")
    return min(count * _CHOICES_PER_PLACE, count + 500) if diversity else count
