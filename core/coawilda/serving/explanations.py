"""Why each item is in a list."""

import math
from functools import cache, lru_cache
from itertools import chain

import numpy as np

from coawilda.kernels.arrays import Doubles, Floats, Rows, Table
from coawilda.kernels.jit import kernel
from coawilda.learning.runtime import Runtime
from coawilda.models.base import Model
from coawilda.models.checked import scores_by
from coawilda.pauses import may_pause
from coawilda.pipeline.lists import Reason
from coawilda.pipeline.pipeline import Scored
from coawilda.pipeline.query import Request, query_for
from coawilda.ranking.blend import Blend
from coawilda.serving.similar import likeness
from coawilda.signals.exposure import Exposure
from coawilda.steps import EVERYTHING, Query

_CAUSES = 3
_WORDS = 5
_BASELINE = 64  # candidates whose mean stands for the average one
_AT_ONCE = 1024  # rows explained together; with the baseline, they must fit the blend's table of features
_LEAST_CAUSE = 0.03  # of the deviation of the candidates' scores
_LEAST_REASON = 0.2  # a smaller lift says nothing
_HISTORY_FADE = 0.9
_DAY = 86400.0

# The signals that do not come from the items that the user liked, and the reason that each gives.
_IMPERSONAL = {"recency": "popular now", "exposure": "often clicked", "context": "context", "repeats": "again"}
_RIVALS = (*_IMPERSONAL, "exploration")
_BY_INTEREST = {"text": "similar text", "categories": "your interests"}


class Explainer:
    """Splits scores among the signals, and traces the personal ones to items of the history."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._facts = runtime, runtime.facts
        self._terms = lru_cache(maxsize=4096)(self._read)

    def by_model(self, request: Request, scored: Scored, rows: Rows) -> list[Reason]:
        """`rows` are some of the scored candidates, or any other eligible ones."""
        model, query = self._runtime.learner.model, query_for(self._runtime.tables.facts, request)
        if isinstance(model, Blend):
            pieces = (rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE))
            return [reason for piece in pieces for reason in self._by_blend(model, query, request, scored, piece)]
        if not model.can_score(query):
            return self.by_trending(request, scored, rows)
        scores = scores_by(model, query, rows)
        lifts = (scores - scored.candidate_scores.mean()).tolist()
        least = _LEAST_CAUSE * float(scored.candidate_scores.std())
        causes = _causes(query, _losses(model, query, rows, scores), least)
        name, otherwise = self._facts.config.model, "your interests" if model.is_personal else "popular now"
        return [
            Reason({name: lift}, self._ids(its_causes), words, "history" if its_causes else otherwise)
            for lift, its_causes, words in zip(lifts, causes, self._shared_words(rows, causes), strict=True)
        ]

    def by_trending(self, request: Request, scored: Scored, rows: Rows) -> list[Reason]:
        query = query_for(self._runtime.tables.facts, request)
        counts = np.exp(self._runtime.trending.score(query, request, rows))
        lifts = counts - np.exp(scored.candidate_scores).mean()
        return [Reason({"trending": lift}, [], [], "popular now") for lift in lifts.tolist()]

    def by_likeness(self, request: Request, scored: Scored, rows: Rows) -> list[Reason]:
        parts = {name: table[0].tolist() for name, table in likeness(self._runtime, request.recent[-1:], rows).items()}
        source, reasons = request.recent[-1:].tolist(), []
        for place, words in enumerate(self._shared_words(rows, [source] * len(rows))):
            signals = {name: values[place] for name, values in parts.items()}
            strongest = max(signals, key=signals.__getitem__)
            main = "popular now" if signals[strongest] <= 0 else _BY_INTEREST.get(strongest, "history")
            main = "similar text" if strongest == "topics" and signals[strongest] > 0 else main
            reasons.append(Reason(signals, self._ids(source), words, main))
        return reasons

    def _by_blend(self, blend: Blend, query: Query, request: Request, scored: Scored, rows: Rows) -> list[Reason]:
        may_pause()
        sample = scored.candidates[:: 1 + len(scored.candidates) // _BASELINE]
        given = np.concatenate([rows, sample])
        again = self._runtime.top(request._replace(is_reranking=True, given=given, length=1, selection=EVERYTHING))
        count, scores = len(rows), again.candidate_scores
        shares, base = blend.contributions(count, len(scores))
        luck = scores[:count] - base - shares.sum(axis=0)
        may_pause()

        names, spread = list(blend.signals), scores - scores.sum() / len(scores)
        least = _LEAST_CAUSE * math.sqrt(spread @ spread / len(spread))
        causes = _causes(query, self._links(blend, query, rows, shares), least)
        ages = query.now - self._facts.catalogue.table["born"][rows]
        exposed = self._runtime.learner.trending.counts["level"][rows] > 0
        exposure = blend.signals.get("exposure")
        was_clicked = exposure.were_clicked(rows) if isinstance(exposure, Exposure) else np.zeros(count, np.bool_)
        is_new = ages < np.where(exposed, _DAY / 8, _DAY)
        if request.explore:
            names, shares = [*names, "exploration"], np.concatenate([shares, luck[None]])

        reasons, words = [], self._shared_words(rows, causes)
        for place, (lifts, its_causes) in enumerate(zip(shares.T.tolist(), causes, strict=True)):
            signals = dict(zip(names, lifts, strict=True))
            main = _main(signals, bool(its_causes), is_new.item(place), was_clicked.item(place))
            reasons.append(Reason(signals, self._ids(its_causes), words[place], main))
        return reasons

    def _links(self, blend: Blend, query: Query, rows: Rows, shares: Table) -> Table:
        """Shares each row's personal lift among the history's items, by how alike each signal finds them."""
        tables = self._runtime.signal_likeness(query, rows, query.history)
        is_personal, credits = _credits(tuple(blend.signals), tuple(tables))
        alike = np.array([*tables.values()], np.float32).reshape(len(tables), len(rows), len(query.history))
        return _spread(credits @ np.maximum(shares, 0) * (is_personal @ shares > 0), alike, query.strengths)

    def _ids(self, rows: list[int]) -> list[str]:
        return list(map(self._facts.catalogue.ids.names.__getitem__, rows))

    def _shared_words(self, rows: Rows, causes: list[list[int]]) -> list[list[str]]:
        """Each item's words that one of its causes has too, those of its title first."""
        shared: set[str]
        theirs, words = {cause: self._terms_of(cause).keys() for cause in set(chain(*causes))}, []
        for row, its_causes in zip(rows.tolist(), causes, strict=True):
            own, shared = self._terms_of(row) if its_causes else {}, set()
            for cause in its_causes:
                shared |= own.keys() & theirs[cause]
            words.append([word for term, word in own.items() if term in shared][:_WORDS] if shared else [])
        return words

    def _terms_of(self, row: int) -> dict[str, str]:
        may_pause()
        item = self._facts.catalogue.stored(row)
        return self._terms(item.title, item.text[:1000]) if item else {}

    def _read(self, title: str, text: str) -> dict[str, str]:
        """Each term of a text, with its first spelling."""
        terms = self._runtime.learner.topics.tokeniser(f"{title}\n{text}")
        spellings: dict[str, str] = {}
        for term, word in zip(terms, terms.words, strict=True):
            spellings.setdefault(term, word)
        return spellings


@cache
def _credits(signals: tuple[str, ...], measured: tuple[str, ...]) -> tuple[Doubles, Doubles]:
    """Which signals are personal; and for each that has a measure of likeness, those whose lift it shares out.

    Signals with no measure of their own learn from the same pairs as co-visits do.
    """
    is_personal = np.array([name not in _IMPERSONAL for name in signals], np.float64)
    credits = np.eye(len(signals))[[signals.index(name) for name in measured]]
    if "covisits" in measured:
        credits[measured.index("covisits")] += is_personal * np.isin(signals, measured, invert=True)
    return is_personal, credits


def _causes(query: Query, links: Table, least: float) -> list[list[int]]:
    """For each line of `links`, the rows of the history's items that it has most, strongest first."""
    history, strongest = query.history.tolist(), (-links).argsort(axis=1)[:, :_CAUSES]
    return [
        [history[index] for index in order if links.item(line, index) > least]
        for line, order in enumerate(strongest.tolist())
    ]


@kernel
def _spread(lifts: Doubles, alike: Floats, strengths: Floats) -> Table:
    """`lifts` are by measure and row, and `alike` by measure, row and item of the history."""
    links, parts = np.zeros(alike.shape[1:], np.float32), np.empty(len(strengths))
    for measure in range(len(alike)):
        for row in range(len(links)):
            whole, say = 1e-9, 1.0
            for index in range(len(parts)):
                parts[index] = alike[measure, row, index] * strengths[index] * say
                whole, say = whole + parts[index], say * _HISTORY_FADE
            for index in range(len(parts)):
                links[row, index] += parts[index] * lifts[measure, row] / whole
    return links


def _main(signals: dict[str, float], has_causes: bool, is_new: bool, was_clicked: bool) -> str:
    personal = signals.copy()
    rivals = {name: personal.pop(name) for name in _RIVALS if name in personal}
    if not was_clicked:  # an item also gains on the others by not having been passed over, which is no reason to give
        rivals.pop("exposure", None)
    rivals[""] = sum(personal.values())
    strongest = max(rivals, key=rivals.__getitem__)
    if strongest == "" and rivals[""] > 0:
        return _BY_INTEREST.get(max(personal, key=personal.__getitem__), "history") if has_causes else "your interests"
    if strongest in ("", "recency") or rivals[strongest] <= _LEAST_REASON:
        return "new" if is_new else "popular now"
    return _IMPERSONAL.get(strongest, strongest)


def _losses(model: Model, query: Query, rows: Rows, scores: Floats) -> Table:
    """How far each row's score falls when each item of the history is silenced."""
    losses = np.zeros((len(rows), len(query.history)), np.float32)
    for index in range(len(query.history)):
        may_pause()
        strengths = query.strengths.copy()
        strengths[index] = 0
        losses[:, index] = scores - scores_by(model, query._replace(strengths=strengths), rows)
    return losses
