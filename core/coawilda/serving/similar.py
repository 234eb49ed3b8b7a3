"""How alike items are, and the "read next" list that is both on topic and current."""

from functools import partial
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Floats, Rows, Table
from coawilda.kernels.interfaces import interpreted
from coawilda.kernels.jit import kernel
from coawilda.kernels.top_k import best
from coawilda.learning.adapters import ModelScorer
from coawilda.learning.runtime import Runtime
from coawilda.models.checked import likeness_by
from coawilda.pipeline.pipeline import Scored, Scorer, short_list
from coawilda.pipeline.query import Request
from coawilda.ranking.blend import Blend
from coawilda.steps import STRANGER, Query

# How much each measure counts. Topics and categories are coarse, and even close items share few of their readers.
WEIGHTS = {"topics": 0.25, "categories": 0.3, "covisits": 2.5, "text": 1.0}
_LIKELY, _ALIKE = 0.4, 2.0  # the powers of the two factors of "read next"
_UNRELATED = 0.05  # the likeness that any two items have


def likeness(runtime: Runtime, rows: Rows, others: Rows) -> dict[str, Table]:
    """By measure, how alike each of `rows` and each of `others` are. Each is from 0 to about 1."""
    facts, learner, model = runtime.facts, runtime.learner, runtime.learner.model
    serial = learner.sampler.serial
    query = Query(STRANGER, rows[:0], np.zeros(0, np.float32), facts.now, serial, item_rows=facts.item_rows)
    measure = runtime.signal_likeness if isinstance(model, Blend) else partial(likeness_by, model)
    tables = measure(query, rows, others)
    tables["topics"] = shared_topics(learner.mixtures, rows, others)
    return {name: table * np.float32(WEIGHTS[name]) if name in WEIGHTS else table for name, table in tables.items()}


def read_next(runtime: Runtime, request: Request) -> Scored:
    """The best items to follow the last of `request.recent`.

    The blend knows what a visitor is likely to choose next, which alone would mostly be the front page. Likeness alone
    would reach for anything in the archive. So the score is the log of their product.
    """
    if isinstance(runtime.learner.model, Blend):
        _, _, candidates, likely, _ = runtime.top(request._replace(length=request.length + 10))
    else:
        tables = runtime.tables
        wide = request._replace(length=4 * request.length)
        proposer = interpreted(Scorer, _Proposer(tables.scorer.state))
        _, candidates = short_list(tables.facts, tables.closed, proposer, wide)
        likely = np.zeros(len(candidates), np.float32)
    alike = np.concatenate(list(likeness(runtime, request.recent[-1:], candidates).values())).sum(axis=0)
    scores: Floats = (_LIKELY * likely + _ALIKE * np.log(alike + _UNRELATED)).astype(np.float32)
    places = best(scores, candidates, request.length)
    return Scored(candidates[places], scores[places], candidates, scores, False)


class _Proposer(NamedTuple):
    """A model's short list for an item, or else all items: what is trending says nothing of likeness."""

    scorer: ModelScorer

    def prepare(self, query: Query) -> None:
        self.scorer.prepare(query)

    def retrieve(self, query: Query, request: Request, width: int) -> Rows:
        return NO_ROWS if self.scorer.is_falling_back else self.scorer.retrieve(query, request, width)

    def score(self, query: Query, request: Request, candidates: Rows) -> Floats:
        return np.zeros(len(candidates), np.float32)


@kernel
def shared_topics(mixtures: Table, rows: Rows, others: Rows) -> Table:
    shared = np.empty((len(rows), len(others)), np.float32)
    for line in range(len(rows)):
        for place in range(len(others)):
            overlap = np.float32(0)
            for topic in range(mixtures.shape[1]):
                overlap += min(mixtures[np.uint32(rows[line]), topic], mixtures[np.uint32(others[place]), topic])
            shared[line, place] = overlap
    return shared
