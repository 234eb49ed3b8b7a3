"""Any `Model` as a signal."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import NO_ROWS, Array, Rows, Table
from coawilda.models.base import Model
from coawilda.models.checked import likeness_by, proposals_of, scores_by, teach
from coawilda.models.component import Component, Params
from coawilda.signals.base import Signal
from coawilda.steps import Query, Selection, Steps

_SAMPLE = 512


class ModelSignal(Signal):
    """A model's scale is unknown, so its feature is how far a score stands out from a sample of the catalogue's."""

    priors: ClassVar = {"score": 0.3}
    saved = ("model",)

    def __init__(self, model: Model, config: Config) -> None:
        super().__init__(Params(), config)
        self.model = model
        self._mean = self._deviation = 0.0  # for the prepared query; no deviation if the model cannot score it

    def learn(self, steps: Steps) -> None:
        teach(self.model, steps)

    def prepare(self, query: Query) -> None:
        self._deviation = 0.0
        if query.item_rows and self.model.can_score(query):
            sample = np.arange(0, query.item_rows, 1 + query.item_rows // _SAMPLE, dtype=np.int32)
            scores = self._scores(query, np.union1d(sample, proposals_of(self.model, query, 8)[:_SAMPLE]))
            scores = scores[np.abs(scores) < 1e30]  # NaN and infinity would drown the others
            self._mean, self._deviation = (scores.mean(), scores.std() or 1.0) if len(scores) else (0.0, 1.0)

    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        return proposals_of(self.model, query, width) if self._deviation else NO_ROWS

    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        if not (self._deviation and len(candidates)):
            return 0
        lead = (self._scores(query, candidates) - self._mean) / self._deviation
        out[0, : len(candidates)] = np.arcsinh(lead).clip(-8, 8)
        return 1

    def likeness(self, query: Query, rows: Rows, others: Rows) -> Table | None:
        tables = list(likeness_by(self.model, query, rows, others).values())
        return np.sum(tables, axis=0) if tables else None

    def _scores(self, query: Query, rows: Rows) -> Array:
        return scores_by(self.model, query, rows).astype(np.float64)

    def _parts(self) -> Sequence[Component]:
        return (self.model,)
