"""The kinds of list, and the steps that they share: plan, rank and rerank, explain, name the items."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from coawilda.data.catalogue import LIVE
from coawilda.data.ids import short_hash
from coawilda.errors import InputError
from coawilda.filters.language import NO_FILTER
from coawilda.kernels.arrays import Floats, Rows
from coawilda.learning.runtime import Runtime
from coawilda.pauses import may_pause, start_work
from coawilda.pipeline.diversity import Likeness
from coawilda.pipeline.lists import ListOptions, Ranking, Reason
from coawilda.pipeline.paging import DEEPEST, to_cursor
from coawilda.pipeline.pipeline import Scored
from coawilda.pipeline.query import Request, query_for
from coawilda.pipeline.reranking import Page, Reranker, Scale, admitting_seen
from coawilda.ranking.blend import Blend
from coawilda.serving.explanations import Explainer
from coawilda.serving.newest import Newest
from coawilda.serving.options import Settled, Settler
from coawilda.serving.overlap import total_likeness
from coawilda.serving.requests import request_for, with_recent
from coawilda.serving.similar import read_next

_LENGTH = 10


class Source(NamedTuple):
    """A way to order items. An item's score does not depend on the other candidates."""

    top: Callable[[Request], Scored]
    explain: Callable[[Request, Scored, Rows], list[Reason]]
    scale: Scale = Scale.LOG


class Plan(Struct, gc=False):
    """A list that is ready to be ranked."""

    source: Source | None  # None if the site ranks it
    request: Request
    asked: Settled
    given_ids: Sequence[str] | None = None  # the candidates to reorder


class _Ranked(Struct, gc=False):
    """A list that only lacks its items' names."""

    plan: Plan
    page: Page | None  # None if the site ranks it
    reasons: list[Reason] | None


class Lister:
    """Makes lists. It changes nothing that is saved."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._facts = runtime, runtime.facts
        self._settler = Settler(runtime.facts)
        explainer, newest = Explainer(runtime), Newest(runtime.facts)
        self._similar = Source(lambda request: read_next(runtime, request), explainer.by_likeness)
        is_blend = isinstance(runtime.learner.model, Blend)
        top, scale = (runtime.top, Scale.LOG) if is_blend else (self._top_by_model, Scale.UNKNOWN)
        self._rankers = {
            "model": Source(top, explainer.by_model, scale),
            "trending": Source(
                lambda request: runtime.top(request, runtime.trending), explainer.by_trending, Scale.LOG_COUNT
            ),
            "newest": Source(
                lambda request: runtime.top(request, newest),
                lambda _, __, rows: [Reason({}, [], [], "new")] * len(rows),
            ),
        }

    def recommend(
        self,
        user_id: str | None,
        length: int | None,
        recent_ids: Sequence[str],
        given_ids: Sequence[str] | None,
        options: ListOptions,
    ) -> Plan:
        asked = self._settler.settle(user_id, length, options)
        request = request_for(self._runtime, user_id, _length(asked, given_ids), asked.options)
        if recent_ids:
            request = with_recent(self._runtime, request, recent_ids)
        if given_ids is not None:
            given, include_seen = self._facts.catalogue.ids.known_rows(given_ids), asked.options.get("include_seen")
            include_seen = not asked.options.get("seen_types") if include_seen is None else bool(include_seen)
            request = request._replace(is_reranking=True, given=given, include_seen=include_seen)
        return Plan(self._source(self._rankers["model"], asked), request, asked, given_ids)

    def similar(self, item_row: int, user_id: str | None, length: int | None, options: ListOptions) -> Plan:
        asked, own = self._settler.settle(user_id, length, options), np.array([item_row], np.int32)
        request = request_for(self._runtime, user_id, _length(asked), asked.options)
        request = request._replace(recent=own, excluded=np.concatenate([request.excluded, own]))
        return Plan(self._source(self._similar, asked), request, asked)

    def trending(self, user_id: str | None, length: int | None, options: ListOptions) -> Plan:
        asked = self._settler.settle(user_id, length, options)
        request = request_for(self._runtime, user_id, _length(asked), asked.options)
        return Plan(self._source(self._rankers["trending"], asked), request, asked)

    def make(self, plan: Plan) -> Ranking:
        return self._name(self._rank(plan))

    def make_each[Given](self, plan: Callable[[Given], Plan], requests: Iterable[Given]) -> list[Ranking | Exception]:
        """Each step is taken for all lists before the next, which keeps its code in the processor's caches."""
        return _each(self._name, _each(self._rank, _each(plan, requests)))

    def _source(self, own: Source, asked: Settled) -> Source | None:
        """`ranker` can replace a list's own order."""
        ranker = asked.options.get("ranker") or "model"
        if ranker == "model":
            return own
        if not isinstance(ranker, str) or ranker not in (*self._rankers, "external"):
            raise InputError(f"ranker must be model, trending, newest or external, not {ranker!r:.40}")
        return self._rankers.get(ranker)

    def _top_by_model(self, request: Request) -> Scored:
        """Whether the model fell back is read at once, from scratch space that the next list reuses."""
        scored, model = self._runtime.top(request), self._runtime.learner.model
        is_personal = getattr(model, "is_personal", False) and not self._runtime.tables.scorer.state.is_falling_back
        return scored if is_personal else scored._replace(is_personal=False)

    def _likeness(self) -> Likeness:
        return partial(_likeness_after_pause, total_likeness(self._runtime))

    def _rank(self, plan: Plan) -> _Ranked:
        start_work()
        source, request, asked = plan.source, plan.request, plan.asked
        if source is None:
            return _Ranked(plan, None, [] if asked.options.get("explain") else None)
        top = partial(_top_after_pause, source) if asked.rules.reranks else source.top
        reranker = Reranker(self._facts, asked.rules, top, source.scale)
        page, reasons = reranker.page(request, self._likeness), None
        if asked.options.get("explain"):
            explained, rows = admitting_seen(request) if len(page.pinned) else request, page.rows
            reasons = reranker.with_rules(page, source.explain(explained, page.scored, rows)) if len(rows) else []
        return _Ranked(plan, page, reasons)

    def _name(self, ranked: _Ranked) -> Ranking:
        plan, page = ranked.plan, ranked.page
        request, asked, catalogue, cursor = plan.request, plan.asked, self._facts.catalogue, None
        trial = asked.scenario, asked.variant, asked.tag
        if page is None:
            return Ranking([], [], False, None, ranked.reasons, *trial)
        is_personal = page.scored.is_personal and plan.source is self._rankers["model"]
        if page.has_more and len(page.rows) + len(request.served) < DEEPEST:
            keys = catalogue.table["key"][page.rows]
            cursor = to_cursor(np.concatenate([request.served, keys]) if len(request.served) else keys)
        item_ids = catalogue.ids.names_of(page.rows)
        ranking = Ranking(item_ids, page.scores.tolist(), is_personal, cursor, ranked.reasons, *trial)
        return ranking if plan.given_ids is None else self._with_unknown(ranking, request, plan.given_ids, asked)

    def _with_unknown(self, ranking: Ranking, request: Request, given_ids: Sequence[str], asked: Settled) -> Ranking:
        """Every candidate comes back unless it must not be shown. Unknown ones come last, in the order given."""
        options, rules, length = asked.options, asked.rules, _length(asked, given_ids)
        is_narrowed = request.only_seen or rules.filter != NO_FILTER or rules.category != NO_FILTER
        if ranking.cursor or is_narrowed:
            return ranking

        unknown = self._unknown(request, given_ids, {*options.get("exclude", ()), *ranking.item_ids})
        added, lowest = unknown[: length - len(ranking.item_ids)], min(ranking.scores, default=0.0) - 1
        item_ids, cursor = ranking.item_ids + added, None
        if len(added) < len(unknown) and len(item_ids) + len(request.served) < DEEPEST:
            cursor = to_cursor(np.array([*request.served, *map(short_hash, item_ids)], np.uint32))
        reasons = None if ranking.reasons is None else ranking.reasons + [Reason({}, [], [], "unknown")] * len(added)
        scores = ranking.scores + [lowest] * len(added)
        return replace(ranking, item_ids=item_ids, scores=scores, cursor=cursor, reasons=reasons)

    def _unknown(self, request: Request, given_ids: Sequence[str], left_out: set[str]) -> list[str]:
        """The ids that were never posted, and that nothing bars."""
        facts, served = self._facts, set(request.served.tolist())
        catalogue, unknown = facts.catalogue, []
        for item_id in dict.fromkeys(given_ids):
            may_pause()
            if item_id in left_out or short_hash(item_id) in served or catalogue.evicted.covers(item_id):
                continue
            row = catalogue.ids.rows.get(item_id)
            if row is None or self._is_only_unposted(request, row):
                unknown.append(item_id)
        return unknown

    def _is_only_unposted(self, request: Request, row: int) -> bool:
        facts, entry = self._facts, self._facts.catalogue.table[row]
        if not facts.has_catalogue or entry.is_posted or entry.status != LIVE or entry.expires <= request.expiry_time:
            return False
        seen = query_for(self._runtime.tables.facts, request).seen
        weights = facts.feedback.table["weight"][seen["type"][seen["item_row"] == row]]
        return len(weights) == 0 or (request.include_seen and weights[0] >= 0)


def _each[Given, Made](step: Callable[[Given], Made], inputs: Iterable[Given | Exception]) -> list[Made | Exception]:
    """An error takes the place of what it kept from being made, and passes through the later steps."""
    made: list[Made | Exception] = []
    for given in inputs:
        try:
            made.append(given if isinstance(given, Exception) else step(given))
        except Exception as error:
            made.append(error)
    return made


def _top_after_pause(source: Source, request: Request) -> Scored:
    may_pause()
    return source.top(request)


def _likeness_after_pause(likeness: Likeness, row: int, others: Rows) -> Floats:
    may_pause()
    return likeness(row, others)


def _length(asked: Settled, given_ids: Sequence[str] | None = None) -> int:
    return asked.length if asked.length is not None else len(given_ids) if given_ids else _LENGTH
