"""Online LDA (Hoffman, Blei and Bach, "Online learning for latent Dirichlet allocation", 2010)."""

import numpy as np

from coawilda.kernels.arrays import Doubles, Floats, Rows, State
from coawilda.kernels.jit import kernel
from coawilda.topics.inference import ETA, ITERATIONS, bound_per_word, exp_digamma, infer, weights_of

_LEAST_SCALE = 1e-9  # well within the range of float32
_NEGLIGIBLE = 1e-9  # smaller counts would sink into subnormal numbers, which are slow


class OnlineLda:
    """Topics that learn from one document at a time:  λ ← (1 − ρ) λ + ρ (η + D n φ).

    λ is stored as η + scale · table, so a step decays every word by changing `scale`, and touches only the
    document's rows. Callers pass rows below `capacity`, or when only reading, −1 for an unknown word.
    """

    def __init__(self, topics: int, capacity: int) -> None:
        self._table = np.zeros((capacity + 1, topics), np.float32)  # the last row stays zero
        self._totals = np.zeros(topics)  # the table's column sums
        self._scale = 1.0

    @property
    def totals(self) -> Doubles:
        """The expected number of words in each topic."""
        return self._totals * self._scale

    def counts(self, rows: Rows) -> Floats:
        """λ − η for these words, one a row."""
        return self._table[rows] * np.float32(self._scale)

    def top_rows(self, topic: int, count: int, vocabulary: int) -> list[int]:
        """Up to `count` of a topic's words, commonest first."""
        column = np.ascontiguousarray(self._table[:vocabulary, topic])
        floor = np.partition(column, -count)[-count] if 0 < count < vocabulary else 0
        rows = np.flatnonzero((column >= floor) & (column > 0))
        best: list[int] = rows[np.argsort(-column[rows], kind="stable")[:count]].tolist()
        return best

    def bound(self, rows: Rows, counts: Floats, vocabulary: int) -> float:
        """The lower bound on a document's log-likelihood, per word."""
        return bound_per_word(counts, infer(self._expected_beta(rows, vocabulary), counts, ITERATIONS))

    def learn(self, rows: Rows, counts: Floats, vocabulary: int, rate: float, corpus: float) -> Floats:
        """Take a step of size ρ = `rate` < 1, as if there were D = `corpus` such documents. Returns this one's θ."""
        beta = self._expected_beta(rows, vocabulary)
        posterior = infer(beta, counts, ITERATIONS)
        self._fade(1 - rate)
        weight = rate * corpus / self._scale
        _add_expected_counts(self._table, self._totals, rows, beta, posterior.mix, posterior.ratio, weight)
        return posterior.theta

    def assign(self, rows: Rows, counts: Floats) -> None:
        """Replace the counts of these distinct words."""
        scaled = counts / np.float32(self._scale)
        self._totals += scaled.sum(axis=0, dtype=np.float64) - self._table[rows].sum(axis=0, dtype=np.float64)
        np.maximum(self._totals, 0, out=self._totals)
        self._table[rows] = scaled

    def renumber(self, renumbered: Rows) -> None:
        """Follow a pruning of the vocabulary, which keeps the order of rows."""
        kept = self._table[np.flatnonzero(renumbered >= 0)]
        self._table[: len(kept)] = kept
        self._table[len(kept) : len(renumbered)] = 0
        self._totals = kept.sum(axis=0, dtype=np.float64)

    def state(self, vocabulary: int) -> State:
        return {"table": self._table[:vocabulary].copy(), "totals": self._totals.copy(), "scale": self._scale}

    def restore(self, state: State) -> None:
        self._table = np.zeros(self._table.shape, np.float32)
        self._table[: len(state["table"])] = state["table"]
        self._totals = np.array(state["totals"])
        self._scale = state["scale"]

    def _expected_beta(self, rows: Rows, vocabulary: int) -> Floats:
        """exp E[ln β] for a document's words."""
        beta = weights_of(self._table, rows)
        _to_expectations(beta.ravel(), self._totals, self._scale, vocabulary)
        return beta

    def _fade(self, factor: float) -> None:
        self._scale *= factor
        if self._scale < _LEAST_SCALE:
            self._table *= np.float32(self._scale)
            self._table[self._table < _NEGLIGIBLE] = 0
            self._totals *= self._scale
            self._scale = 1.0


@kernel
def _to_expectations(beta: Floats, totals: Doubles, scale: float, vocabulary: int) -> None:
    """`beta` is flat, because one long loop vectorises better than many short ones."""
    eta, factor, words = np.float32(ETA), np.float32(scale), len(beta) // len(totals)
    for j in range(len(beta)):
        beta[j] = exp_digamma(eta + factor * beta[j])
    for k in range(len(totals)):
        norm = np.float32(1) / exp_digamma(np.float32(vocabulary * ETA + scale * totals[k]))
        for i in range(words):
            beta[np.uint64(k * words + i)] *= norm


@kernel
def _add_expected_counts(
    table: Floats, totals: Doubles, rows: Rows, beta: Floats, mix: Floats, ratio: Floats, weight: float
) -> None:
    for k in range(len(totals)):
        added, factor = 0.0, weight * mix[k]
        for i in range(len(rows)):
            expected = factor * beta[k, i] * ratio[i]
            table[rows[i], k] += expected
            added += expected
        totals[k] += added
