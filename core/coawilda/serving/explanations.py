"""Why each item is in a list."""

from functools import lru_cache
from itertools import islice

import numpy as np

from coawilda.kernels.arrays import Floats, Rows, Table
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
        causes = self._named(query, _losses(model, query, rows, scores), _LEAST_CAUSE * scored.candidate_scores.std())
        name, otherwise = self._facts.config.model, "your interests" if model.is_personal else "popular now"
        return [
            Reason({name: lift}, ids, self._shared_words(row, ids), "history" if ids else otherwise)
            for row, lift, ids in zip(rows.tolist(), lifts, causes, strict=True)
        ]

    def by_trending(self, request: Request, scored: Scored, rows: Rows) -> list[Reason]:
        query = query_for(self._runtime.tables.facts, request)
        counts = np.exp(self._runtime.trending.score(query, request, rows))
        lifts = counts - np.exp(scored.candidate_scores).mean()
        return [Reason({"trending": lift}, [], [], "popular now") for lift in lifts.tolist()]

    def by_likeness(self, request: Request, scored: Scored, rows: Rows) -> list[Reason]:
        parts = {name: table[0].tolist() for name, table in likeness(self._runtime, request.recent[-1:], rows).items()}
        source, reasons = self._facts.catalogue.ids.names_of(request.recent[-1:]), []
        for place, row in enumerate(rows.tolist()):
            signals = {name: values[place] for name, values in parts.items()}
            strongest = max(signals, key=signals.__getitem__)
            main = "popular now" if signals[strongest] <= 0 else _BY_INTEREST.get(strongest, "history")
            main = "similar text" if strongest == "topics" and signals[strongest] > 0 else main
            reasons.append(Reason(signals, source, self._shared_words(row, source), main))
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

        names = list(blend.signals)
        is_personal = np.array([name not in _IMPERSONAL for name in names])
        personal = shares[is_personal].sum(axis=0)
        links = self._links(blend, query, rows, dict(zip(names, np.maximum(shares, 0), strict=True)), personal)
        causes = self._named(query, links, _LEAST_CAUSE * scores.std())
        ages = query.now - self._facts.catalogue.table["born"][rows]
        exposed = self._runtime.learner.trending.counts["level"][rows] > 0
        exposure = blend.signals.get("exposure")
        was_clicked = exposure.were_clicked(rows) if isinstance(exposure, Exposure) else np.zeros(count, np.bool_)

        reasons = []
        for place, (row, lifts) in enumerate(zip(rows.tolist(), shares.T.tolist(), strict=True)):
            signals, ids = dict(zip(names, lifts, strict=True)), causes[place]
            if request.explore:
                signals["exploration"] = luck.item(place)
            is_new = ages[place] < _DAY and (not exposed[place] or ages[place] < _DAY / 8)
            # An item also gains on the others by not having been passed over, which is no reason to give.
            sound = {name: lift for name, lift in signals.items() if name != "exposure" or was_clicked[place]}
            reasons.append(Reason(signals, ids, self._shared_words(row, ids), _main(sound, bool(ids), is_new)))
        return reasons

    def _links(self, blend: Blend, query: Query, rows: Rows, lifts: dict[str, Floats], personal: Floats) -> Table:
        """Shares each row's personal lift among the history's items, by how alike each signal finds them."""
        links = np.zeros((len(rows), len(query.history)), np.float32)
        say = query.strengths * _HISTORY_FADE ** np.arange(len(query.history), dtype=np.float32)
        tables = blend.likeness(query, rows, query.history)
        # Signals with no measure of their own learn from the same pairs as co-visits do.
        rest = sum(lift for name, lift in lifts.items() if name not in tables and name not in _IMPERSONAL)
        for name, table in tables.items():
            weighted, lift = table * say, lifts[name] + (rest if name == "covisits" else 0)
            links += weighted * (lift / (weighted.sum(axis=1) + 1e-9))[:, None]
        return links * (personal > 0)[:, None]

    def _named(self, query: Query, links: Table, least: float) -> list[list[str]]:
        names, strongest = self._facts.catalogue.ids.names_of(query.history), np.argsort(-links, axis=1)[:, :_CAUSES]
        return [
            [names[index] for index in order if line[index] > least]
            for line, order in zip(links.tolist(), strongest.tolist(), strict=True)
        ]

    def _shared_words(self, row: int, cause_ids: list[str]) -> list[str]:
        """The item's words that one of its causes has too, those of its title first."""
        may_pause()
        catalogue = self._facts.catalogue
        items = [catalogue.stored(row), *(catalogue.stored(catalogue.ids.rows[name]) for name in cause_ids)]
        if items[0] is None or len(items) == 1:
            return []
        own, *others = (self._terms(item.title, item.text[:1000]) for item in items if item)
        shared = set[str]().union(*(own.keys() & other.keys() for other in others))
        return list(islice((word for term, word in own.items() if term in shared), min(_WORDS, len(shared))))

    def _read(self, title: str, text: str) -> dict[str, str]:
        """Each term of a text, with its first spelling."""
        terms = self._runtime.learner.topics.tokeniser(f"{title}\n{text}")
        spellings: dict[str, str] = {}
        for term, word in zip(terms, terms.words, strict=True):
            spellings.setdefault(term, word)
        return spellings


def _main(signals: dict[str, float], has_causes: bool, is_new: bool) -> str:
    personal = {name: lift for name, lift in signals.items() if name not in _IMPERSONAL and name != "exploration"}
    rivals = {name: lift for name, lift in signals.items() if name not in personal} | {"": sum(personal.values())}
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
