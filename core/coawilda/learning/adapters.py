"""A `Model` as the pipeline and the writer see it."""

from typing import NamedTuple

from coawilda.data.facts import FactArrays
from coawilda.kernels.arrays import NO_ROWS, Array, Floats, Rows
from coawilda.models.base import Model
from coawilda.models.checked import proposals_of, scores_by, teach
from coawilda.models.trending import Trending
from coawilda.pipeline.query import Request
from coawilda.steps import Query, Steps


class TrendingScorer(NamedTuple):
    trending: Trending
    clock: Array

    def prepare(self, query: Query) -> None:
        pass

    def retrieve(self, query: Query, request: Request, width: int) -> Rows:
        return self.trending.leaders(self._now(query), request.selection, width)

    def score(self, query: Query, request: Request, candidates: Rows) -> Floats:
        return self.trending.score(self._now(query), candidates)

    def _now(self, query: Query) -> Query:
        now = self.clock.item(0)[0]  # even while a leap of the clock is in doubt
        return query if now == query.now else query._replace(now=now)


class ModelScorer:
    """Where the model cannot score someone, the list is what is popular lately."""

    def __init__(self, model: Model, fallback: TrendingScorer) -> None:
        self.model, self._fallback = model, fallback
        self.is_falling_back = False

    def prepare(self, query: Query) -> None:
        self.is_falling_back = not self.model.can_score(query)

    def retrieve(self, query: Query, request: Request, width: int) -> Rows:
        if self.is_falling_back:
            return self._fallback.retrieve(query, request, width)
        # A model's short list knows nothing of filters, so all that they leave is scored.
        return NO_ROWS if len(request.selection.mask) else proposals_of(self.model, query, width)

    def score(self, query: Query, request: Request, candidates: Rows) -> Floats:
        if self.is_falling_back:
            return self._fallback.score(query, request, candidates)
        return scores_by(self.model, query, candidates)


class ModelTrainer(NamedTuple):
    model: Model

    def look_ahead(self, facts: FactArrays, closed: Array, touches: Array, serial: int, received: float) -> int:
        return len(touches)

    def train(self, facts: FactArrays, touches: Array, showings: Array, steps: Steps) -> None:
        teach(self.model, steps)
