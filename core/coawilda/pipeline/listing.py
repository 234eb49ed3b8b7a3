"""The kinds of list, and what they share: paging, diversity and reasons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coawilda.errors import InputError
from coawilda.kernels.arrays import NO_ROWS, Floats, Rows
from coawilda.kernels.top_k import best, place_of_row
from coawilda.models.base import Model
from coawilda.native.methods import compiled
from coawilda.pipeline.cursors import DEEPEST, from_cursor, to_cursor
from coawilda.pipeline.eligibility import Rule
from coawilda.pipeline.lists import ListOptions, Ranking, Reason
from coawilda.pipeline.ranker import Ranker
from coawilda.steps import HISTORY, STRANGER, Query

_TOPIC_WEIGHT = 0.25  # topics are coarse beside shared words and shared readers
_CATEGORY_WEIGHT = 0.5
_CHOICES_PER_PLACE = 10
_CAUSES = 3
_LEAST_CAUSE = 0.03  # of the deviation of the candidates' scores
_TOPIC_WORDS = 5


class Request(NamedTuple):
    model: Model  # unless it cannot score this user
    rule: Rule
    recent: Rows  # items newer than anything in the user's history, oldest first
    given: Rows | None  # the candidates, if the caller chooses them
    choices: int


class Lister(Ranker):
    def recommend(
        self,
        model: Model,
        user_id: str | None,
        count: int,
        recent_ids: Sequence[str],
        given_ids: Sequence[str] | None,
        options: ListOptions,
    ) -> Ranking:
        ids = self.facts.catalogue.ids
        recent = ids.known_rows(recent_ids) if recent_ids else NO_ROWS
        rule = self.rule(self.user_row(user_id), options, recent)
        given = None if given_ids is None else ids.known_rows(given_ids)
        if given is not None and rule.is_narrowed:
            given = given[np.isin(given, rule.within)]
        request = Request(model, rule, recent, given, _choices(count, options))
        rows, scores, candidate_count, personalized = self._best(request)
        if diversity := options.get("diversity"):
            picks = self._diverse(rows, count, diversity)
            rows, scores = rows[picks], scores[picks]
        reasons = self._reasons(request, rows) if options.get("explain") else None
        return self._page(rows, scores, candidate_count, personalized, reasons, options)

    def similar(self, item_row: int, count: int, options: ListOptions) -> Ranking:
        query, choices = self._about(item_row), _choices(count, options)
        rule = self.rule(STRANGER, {**options, "include_seen": False}, query.history)
        candidates = self.scout.candidates(self.learner.model, query, rule, 4 * choices)
        parts = self._likeness(query, candidates)
        scores = np.stack(list(parts.values())).sum(axis=0).astype(np.float32)
        places = best(scores, candidates, choices)
        if diversity := options.get("diversity"):
            places = places[self._diverse(candidates[places], count, diversity)]
        reasons = None
        if options.get("explain"):
            source = self.facts.catalogue.ids.names_of(query.history)
            reasons = [
                Reason({name: part.item(place) for name, part in parts.items()}, source, self._words(candidates[place]))
                for place in places
            ]
        return self._page(candidates[places], scores[places], len(candidates), False, reasons, options)

    @compiled
    def _best(self, request: Request) -> tuple[Rows, Floats, int, bool]:
        """The best rows and their scores, how many were scored, and whether the user's past had a say."""
        model, query, candidates = self._prepare(request)
        scores = self.scout.scores(model, query, candidates)
        places = best(scores, candidates, request.choices)
        rows, top_scores = np.empty(len(places), np.int32), np.empty(len(places), np.float32)
        for rank in range(len(places)):
            rows[rank], top_scores[rank] = candidates[places[rank]], scores[places[rank]]
        return rows, top_scores, len(candidates), len(query.history) > 0 and model.is_personal

    @compiled
    def _prepare(self, request: Request) -> tuple[Model, Query, Rows]:
        own = self.query(request.rule)
        query = self._with_recent(own, request.recent) if len(request.recent) else own
        model = self.model_for(request.model, query)
        if request.given is None:
            return model, query, self.scout.candidates(model, query, request.rule, request.choices)
        return model, query, self.gate.admit(request.rule, request.given)

    def _with_recent(self, query: Query, recent: Rows) -> Query:
        merged = dict.fromkeys(recent[::-1].tolist(), 1.0)
        for row, strength in zip(query.history.tolist(), query.strengths.tolist(), strict=True):
            merged.setdefault(row, strength)
        return query._replace(
            history=np.array(list(merged)[:HISTORY], np.int32),
            strengths=np.array(list(merged.values())[:HISTORY], np.float32),
            seen_count=query.seen_count + len(recent),
            repeats=None if query.repeats is None else np.concatenate([query.repeats, recent]),
        )

    def _page(
        self,
        rows: Rows,
        scores: Floats,
        candidate_count: int,
        personalized: bool,
        reasons: list[Reason] | None,
        options: ListOptions,
    ) -> Ranking:
        served = rows
        if cursor := options.get("cursor"):
            served = np.concatenate([from_cursor(cursor, self.facts.item_rows), rows])
        cursor = to_cursor(served) if len(rows) < candidate_count and len(served) < DEEPEST else None
        return Ranking(self.facts.catalogue.ids.names_of(rows), scores.tolist(), personalized, cursor, reasons)

    def _diverse(self, rows: Rows, count: int, diversity: float) -> list[int]:
        """Among the best rows, the places of greatest marginal relevance (Carbonell and Goldstein)."""
        relevance = np.linspace(1, 0, len(rows))  # by rank, which means the same for every model
        overlap = np.zeros(len(rows))
        categories = list(map(self.facts.catalogue.categories, rows.tolist()))
        picks = [0] if len(rows) else []
        while len(picks) < min(count, len(rows)):
            last = picks[-1]
            is_apart = np.fromiter(map(set(categories[last]).isdisjoint, categories), np.bool_)
            likeness = sum(self._likeness(self._about(rows.item(last)), rows).values()) + _CATEGORY_WEIGHT * ~is_apart
            overlap = np.maximum(overlap, likeness)
            merit = (1 - diversity) * relevance - diversity * overlap
            merit[picks] = -np.inf
            picks.append(int(merit.argmax()))
        return picks

    def _about(self, item_row: int) -> Query:
        history = np.array([item_row], np.int32)
        return Query(STRANGER, history, np.ones(1, np.float32), self.facts.now, self.learner.serial, 1)

    def _likeness(self, query: Query, rows: Rows) -> dict[str, Floats]:
        mixtures = self.learner.mixtures
        topics = np.minimum(mixtures.take(rows, axis=0), mixtures[query.history[0]]).sum(axis=1)
        return {**self.learner.model.likeness(query, rows), "topics": np.float32(_TOPIC_WEIGHT) * topics}

    def _reasons(self, request: Request, rows: Rows) -> list[Reason]:
        if len(rows) == 0:
            return []
        model, query, candidates = self._prepare(request)
        places = np.array([place_of_row(candidates, row) for row in rows.tolist()], np.int32)
        deviation = float(self.scout.scores(model, query, candidates).std())
        causes, words = self._causes(model, query, rows, _LEAST_CAUSE * deviation), map(self._words, rows.tolist())
        return list(map(Reason, model.contributions(query, candidates, places), causes, words))

    def _causes(self, model: Model, query: Query, rows: Rows, least: float) -> list[list[str]]:
        """For each row, the history items whose silencing lowers its score by more than `least`."""
        names = self.facts.catalogue.ids.names_of(query.history)
        scores = self.scout.scores(model, query, rows)
        losses = np.zeros((len(rows), len(names)), np.float32)
        for index in range(len(names)):
            strengths = query.strengths.copy()
            strengths[index] = 0
            losses[:, index] = scores - self.scout.scores(model, query._replace(strengths=strengths), rows)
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
