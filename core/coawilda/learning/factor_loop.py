"""Plain matrix factorisation, in the form that lets the learning loop be compiled with it.

That model is so quick that calling it from the interpreter, as other models are called, takes most of a test's time.
"""

from typing import NamedTuple

import numpy as np

from coawilda.data.facts import FactArrays
from coawilda.kernels.arrays import Array, Floats, Rows, Table
from coawilda.kernels.structs import struct
from coawilda.models.parts.factors import fill_products, learn_online
from coawilda.models.trending import trending_scores
from coawilda.pipeline.query import Request
from coawilda.steps import STRANGER, Query, Steps


@struct
class FactorArrays(NamedTuple):
    """Both a `Scorer` and a `Trainer`."""

    users: Table
    items: Table
    descent: Array
    # For someone who has no factor: trending's counts and half-life, and the clock.
    counts: Array
    half_life: float
    clock: Array

    def prepare(self, query: Query) -> None:
        return

    def retrieve(self, query: Query, request: Request, width: int) -> Rows:
        return np.empty(0, np.int32)

    def score(self, query: Query, request: Request, candidates: Rows) -> Floats:
        if query.user_row == STRANGER:
            return trending_scores(self.counts, self.clock[0].now, self.half_life, candidates)
        scores = np.empty(len(candidates), np.float32)
        fill_products(self.users, query.user_row, self.items, candidates, scores)
        return scores

    def look_ahead(self, facts: FactArrays, closed: Array, touches: Array, serial: int, received: float) -> int:
        return len(touches)

    def train(self, facts: FactArrays, touches: Array, showings: Array, steps: Steps) -> None:
        learn_online(self.users, self.items, self.descent, steps)
