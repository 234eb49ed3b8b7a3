"""A signal is a model that can give several features of a candidate in place of one score."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Floats, Rows, Table
from coawilda.models.base import Model, Params
from coawilda.steps import Query, Steps


class Signal(Model):
    # Each feature's name, and its weight before anything is learned. Features should spread over a few units.
    features: ClassVar[Mapping[str, float]]

    @abstractmethod
    def describe(self, query: Query, candidates: Rows, out: Table) -> None:
        """Fill `out`, which has a row per feature and a column per candidate. Leave any further columns alone."""

    def score(self, query: Query, candidates: Rows) -> Floats:
        out = np.empty((len(self.features), len(candidates)), np.float32)
        self.describe(query, candidates, out)
        scores: Floats = np.einsum("f,fc", np.array(list(self.features.values()), np.float32), out)
        return scores


class Standardised(Signal):
    """Any model as a signal. Its scale is unknown, so its feature is how far a score stands out from the others."""

    features: ClassVar = {"score": 0.3}

    def __init__(self, model: Model, config: Config) -> None:
        super().__init__(Params(), config)
        self.model = model

    def learn(self, steps: Steps) -> None:
        self.model.learn(steps)

    def describe(self, query: Query, candidates: Rows, out: Table) -> None:
        out[0, : len(candidates)] = 0
        if len(candidates) and self.model.can_score(query):
            scores = np.nan_to_num(np.asarray(self.model.score(query, candidates), np.float64), posinf=0, neginf=0)
            out[0, : len(candidates)] = np.arcsinh((scores - scores.mean()) / (scores.std() or 1))
