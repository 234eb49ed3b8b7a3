"""The kinds of list, and the steps that they share: settle the options, rank and rerank, explain, page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from coawilda.data.catalogue import LIVE
from coawilda.data.ids import short_hash
from coawilda.errors import InputError
from coawilda.filters.language import NO_FILTER
from coawilda.kernels.arrays import Rows
from coawilda.learning.runtime import Runtime
from coawilda.pipeline.lists import ListOptions, Ranking, Reason
from coawilda.pipeline.paging import DEEPEST, to_cursor
from coawilda.pipeline.pipeline import Scored
from coawilda.pipeline.query import Request, query_for
from coawilda.pipeline.reranking import Reranker, Scale, admitting_seen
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


class Lister:
    """Makes lists. It changes nothing that is saved."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._facts = runtime, runtime.facts
        self._settler, self._likeness = Settler(runtime.facts), partial(total_likeness, runtime)
        explainer, newest = Explainer(runtime), Newest(runtime.facts)
        self._similar = Source(lambda request: read_next(runtime, request), explainer.by_likeness)
        scale = Scale.LOG if isinstance(runtime.learner.model, Blend) else Scale.UNKNOWN
        self._rankers = {
            "model": Source(runtime.top, explainer.by_model, scale),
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
    ) -> Ranking:
        asked = self._settler.settle(user_id, length, options)
        length = asked.length if asked.length is not None else len(given_ids) if given_ids else _LENGTH
        request = request_for(self._runtime, user_id, length, asked.options)
        if recent_ids:
            request = with_recent(self._runtime, request, recent_ids)
        if given_ids is None:
            return self._list(self._rankers["model"], request, asked)
        return self._order_given(request, given_ids, length, asked)

    def similar(self, item_row: int, user_id: str | None, length: int | None, options: ListOptions) -> Ranking:
        asked, own = self._settler.settle(user_id, length, options), np.array([item_row], np.int32)
        request = request_for(self._runtime, user_id, _LENGTH if asked.length is None else asked.length, asked.options)
        request = request._replace(recent=own, excluded=np.concatenate([request.excluded, own]))
        return self._list(self._similar, request, asked)

    def trending(self, user_id: str | None, length: int | None, options: ListOptions) -> Ranking:
        asked = self._settler.settle(user_id, length, options)
        request = request_for(self._runtime, user_id, _LENGTH if asked.length is None else asked.length, asked.options)
        return self._list(self._rankers["trending"], request, asked)

    def _list(self, source: Source, request: Request, asked: Settled) -> Ranking:
        """`source` is the list's own order, which `ranker` can replace."""
        ranker, explain, test = asked.options.get("ranker") or "model", asked.options.get("explain"), asked[-3:]
        if ranker == "external":
            return Ranking([], [], False, None, [] if explain else None, *test)
        if not isinstance(ranker, str) or ranker not in self._rankers:
            raise InputError(f"ranker must be model, trending, newest or external, not {ranker!r:.40}")
        source = source if ranker == "model" else self._rankers[ranker]

        reranker = Reranker(self._facts, asked.rules, source.top, source.scale)
        page = reranker.page(request, self._likeness)
        rows, reasons = page.rows, None
        if explain:
            explained = admitting_seen(request) if len(page.pinned) else request
            reasons = reranker.with_rules(page, source.explain(explained, page.scored, rows)) if len(rows) else []

        catalogue, cursor = self._facts.catalogue, None
        if page.has_more and len(rows) + len(request.served) < DEEPEST:
            keys = catalogue.table["key"][rows]
            cursor = to_cursor(np.concatenate([request.served, keys]) if len(request.served) else keys)
        is_personal = page.scored.is_personal and source is self._rankers["model"] and self._is_personal(request)
        return Ranking(catalogue.ids.names_of(rows), page.scores.tolist(), is_personal, cursor, reasons, *test)

    def _order_given(self, request: Request, given_ids: Sequence[str], length: int, asked: Settled) -> Ranking:
        """Every candidate comes back unless it must not be shown. Unknown ones come last, in the order given."""
        options, rules = asked.options, asked.rules
        given, include_seen = self._facts.catalogue.ids.known_rows(given_ids), options.get("include_seen")
        include_seen = not options.get("seen_types") if include_seen is None else bool(include_seen)
        request = request._replace(is_reranking=True, given=given, include_seen=include_seen)
        ranking = self._list(self._rankers["model"], request, asked)
        is_narrowed = request.only_seen or rules.filter != NO_FILTER or rules.category != NO_FILTER
        if ranking.cursor or is_narrowed or options.get("ranker") == "external":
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

    def _is_personal(self, request: Request) -> bool:
        model = self._runtime.learner.model
        return isinstance(model, Blend) or (model.is_personal and not self._runtime.tables.scorer.state.is_falling_back)
