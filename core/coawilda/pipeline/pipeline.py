"""How a list is made: retrieve, filter, features, rank. Business rules and diversity then rerank its best items.

These functions run in two ways. Given the blend's arrays, numba compiles them with its signals into one kernel. Given
any other scorer, the interpreter runs them, and calls the scorer between kernels.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coawilda.data.facts import FactArrays
from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows
from coawilda.kernels.flags import flagged_rows
from coawilda.kernels.interfaces import Examples
from coawilda.kernels.jit import jitable, kernel
from coawilda.kernels.numeric import wide
from coawilda.kernels.top_k import best, place_of_row, rank_of
from coawilda.pipeline.eligibility import eligible
from coawilda.pipeline.query import ANY_REQUEST, Request, query_for
from coawilda.steps import ANY_QUERY, Query

_WIDTH = 35
_LARGE = 18_000  # in a catalogue past this size, ever more items come close to the best
_GROWTH = 0.6  # the power of its size by which the width then grows
SCANNED_SELECTION = 3000  # signals find few of so small a part of the catalogue
_SCAN_WIDTHS = 11  # up to this many widths of items, scoring all costs no more than choosing some


class Scorer(NamedTuple):
    """What the pipeline needs of a model; see `kernels.interfaces`."""

    state: Any
    # Called once for a query, before the other two.
    prepare: Callable[[Any, Query], None]
    # A few times `width` rows that hold its best, repeats allowed. If there are too few, all items are scored.
    retrieve: Callable[[Any, Query, Request, int], Rows]
    # Works out the candidates' features, and ranks them by those.
    score: Callable[[Any, Query, Request, Rows], Floats]


def scorer_examples() -> Examples:
    return {
        "prepare": (None, (ANY_QUERY,)),
        "retrieve": (NO_ROWS, (ANY_QUERY, ANY_REQUEST, 0)),
        "score": (np.zeros(0, np.float32), (ANY_QUERY, ANY_REQUEST, NO_ROWS)),
    }


class Scored(NamedTuple):
    """The best items of a list, best first."""

    rows: Rows
    scores: Floats
    candidates: Rows  # all that were scored
    candidate_scores: Floats
    is_personal: bool  # whether the user has liked anything


@jitable
def top_items(facts: FactArrays, closed: Array, scorer: Scorer, request: Request) -> Scored:
    query, candidates = short_list(facts, closed, scorer, request)
    scores = scorer.score(scorer.state, query, request, candidates)
    rows, top_scores = best_scored(candidates, scores, request.length)
    return Scored(rows, top_scores, candidates, scores, len(query.history) > 0)


@jitable
def rank_in_list(facts: FactArrays, closed: Array, scorer: Scorer, request: Request, item_row: int) -> int:
    """The place, from 1, that `top_items` would give an item. 0 if it would not be there."""
    query, candidates = short_list(facts, closed, scorer, request)
    place = place_of_row(candidates, item_row)
    rank = 0 if place < 0 else rank_of(scorer.score(scorer.state, query, request, candidates), candidates, place)
    return rank if rank <= request.length else 0


@jitable
def short_list(facts: FactArrays, closed: Array, scorer: Scorer, request: Request) -> tuple[Query, Rows]:
    """Eligible rows that nearly always hold the scorer's best, and never too few of them while more are eligible."""
    query = query_for(facts, request)
    scorer.prepare(scorer.state, query)
    pool = request.selection.size if len(request.selection.mask) else query.item_rows
    width = int(_WIDTH * max(pool / _LARGE, 1.0) ** _GROWTH) + request.length // 2
    width += len(request.served) + len(request.excluded)
    scanned = SCANNED_SELECTION if len(request.selection.mask) else 0
    while pool > max(_SCAN_WIDTHS * width, scanned) and not (request.is_reranking or request.only_seen):
        retrieved = scorer.retrieve(scorer.state, query, request, width)
        if len(retrieved) == 0:
            break
        candidates = eligible(facts, closed, request, query.seen, retrieved)
        if len(candidates) >= request.length + max(10, request.length // 3):
            return query, candidates
        width = 8 * width if len(retrieved) >= width else pool  # look deeper, unless the scorer has no more to give
    return query, eligible(facts, closed, request, query.seen, _pool(query, request))


@kernel
def _pool(query: Query, request: Request) -> Rows:
    """All the rows that a list draws on, eligible or not."""
    if request.is_reranking:
        return request.given
    if len(request.selection.mask) and not request.only_seen:
        return flagged_rows(request.selection.mask, request.selection.size, wide(1))
    rows = np.empty(len(query.seen) if request.only_seen else query.item_rows, np.int32)
    for place in range(len(rows)):
        rows[place] = query.seen[place].item_row if request.only_seen else place
    return rows


@kernel
def best_scored(candidates: Rows, scores: Floats, count: int) -> tuple[Rows, Floats]:
    places = best(scores, candidates, count)
    rows, top_scores = np.empty(len(places), np.int32), np.empty(len(places), np.float32)
    for rank in range(len(places)):
        rows[rank], top_scores[rank] = candidates[places[rank]], scores[places[rank]]
    return rows, top_scores
