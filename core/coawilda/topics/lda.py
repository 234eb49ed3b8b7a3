"""Online LDA (Hoffman, Blei and Bach, "Online learning for latent Dirichlet allocation", 2010)."""

import numpy as np

from coawilda.arrays import Doubles, Floats, Rows, State
from coawilda.jit import kernel
from coawilda.topics.inference import ETA, ITERATIONS, bound_per_word, exp_digamma, infer, proportions

_LEAST_SCALE = 1e-9  # well within the range of float32
_NEGLIGIBLE = 1e-9  # smaller counts would sink into subnormal numbers, which are slow


class OnlineLda:
    """Topics that learn from one document at a time:  λ ← (1 − ρ) λ + ρ (η + D n φ).

    λ is stored as η + scale · table, so a step decays every word by changing `scale`, and touches only the
    document's rows. Callers pass rows below `capacity`.
    """

    def __init__(self, topics: int, capacity: int) -> None:
        self._table = np.zeros((capacity, topics), np.float32)
        self._totals = np.zeros(topics)  # the table's column sums
        self._scale = 1.0

    @property
    def totals(self) -> Doubles:
        """The expected number of words in each topic."""
        return self._totals * self._scale

    def counts(self, rows: Rows | slice) -> Floats:
        """λ − η for these words, one a row."""
        return self._table[rows] * np.float32(self._scale)

    def bound(self, rows: Rows, counts: Floats, vocabulary: int) -> float:
        """The lower bound on a document's log-likelihood, per word."""
        beta = _expected_beta(self._table, self._totals, self._scale, rows, vocabulary)
        return bound_per_word(counts, *infer(beta, counts, ITERATIONS))

    def learn(self, rows: Rows, counts: Floats, vocabulary: int, rate: float, corpus: float) -> Floats:
        """Take a step of size ρ = `rate` < 1, as if there were D = `corpus` such documents. Returns this one's θ."""
        beta = _expected_beta(self._table, self._totals, self._scale, rows, vocabulary)
        self.fade(1 - rate)
        return _learn(self._table, self._totals, beta, rows, counts, rate * corpus / self._scale)

    def fade(self, factor: float) -> None:
        """Multiply all counts by a positive factor."""
        self._scale *= factor
        if self._scale < _LEAST_SCALE:
            self._table *= np.float32(self._scale)
            self._table[self._table < _NEGLIGIBLE] = 0
            self._totals *= self._scale
            self._scale = 1.0

    def assign(self, rows: Rows, counts: Floats) -> None:
        """Replace the counts of these distinct words."""
        scaled = counts / np.float32(self._scale)
        self._totals += scaled.sum(axis=0, dtype=np.float64) - self._table[rows].sum(axis=0, dtype=np.float64)
        np.maximum(self._totals, 0, out=self._totals)
        self._table[rows] = scaled

    def keep(self, rows: Rows) -> None:
        """Drop all other words, and renumber these from 0."""
        self._table[: len(rows)] = self._table[rows]
        self._table[len(rows) :] = 0
        self._totals = self._table[: len(rows)].sum(axis=0, dtype=np.float64)

    def state(self, vocabulary: int) -> State:
        return {"table": self._table[:vocabulary].copy(), "totals": self._totals.copy(), "scale": self._scale}

    def restore(self, state: State) -> None:
        self._table = np.zeros(self._table.shape, np.float32)
        self._table[: len(state["table"])] = state["table"]
        self._totals = np.array(state["totals"])
        self._scale = state["scale"]


@kernel
def _expected_beta(table: Floats, totals: Doubles, scale: float, rows: Rows, vocabulary: int) -> Floats:
    """exp E[ln β] for a document's words."""
    beta = np.empty((len(totals), len(rows)), np.float32)
    for i in range(len(rows)):
        for k in range(len(totals)):
            beta[k, i] = table[rows[i], k]
    eta, factor = np.float32(ETA), np.float32(scale)
    flat = beta.reshape(beta.size)  # one long loop vectorises better than many short ones
    for j in range(len(flat)):
        flat[j] = exp_digamma(eta + factor * flat[j])
    for k in range(len(totals)):
        norm = np.float32(1) / exp_digamma(np.float32(vocabulary * ETA + scale * totals[k]))
        for i in range(len(rows)):
            beta[k, i] *= norm
    return beta


@kernel
def _learn(table: Floats, totals: Doubles, beta: Floats, rows: Rows, counts: Floats, weight: float) -> Floats:
    gamma, mix, ratio = infer(beta, counts, ITERATIONS)
    for k in range(len(totals)):
        added, factor = 0.0, weight * mix[k]
        for i in range(len(rows)):
            expected = factor * beta[k, i] * ratio[i]
            table[rows[i], k] += expected
            added += expected
        totals[k] += added
    return proportions(gamma)
