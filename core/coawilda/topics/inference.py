"""Variational inference for one document (Blei, Ng and Jordan, "Latent Dirichlet allocation", 2003).

`beta[k, i]` is the weight of the document's i-th distinct word in topic k. Loops run along the words, because
there are usually more of them than topics. No loop both stores and sums: whether such a loop is vectorised, and so
how it rounds, would depend on where its arrays happen to lie in memory.

Kernels here are called from Python rather than from other kernels, which would each compile them over again.
"""

import math
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Floats, Rows
from coawilda.kernels.jit import inline, kernel

ALPHA = 0.1  # the Dirichlet prior of a document's topics
ETA = 0.1  # the Dirichlet prior of a topic's words

ITERATIONS = 20
# Unused topics are all alike. From an even start they would share every new subject, and stay alike for ever.
_TILT = 0.2
_SETTLED = 0.002  # the share of a document's words that may still be moving between topics


class Posterior(NamedTuple):
    """What is inferred of a document. Its expected counts are nᵢ φᵢₖ = mix[k] · beta[k, i] · ratio[i]."""

    theta: Floats  # the mean of its topic proportions
    gamma: Floats
    mix: Floats
    ratio: Floats


@inline
def exp_digamma(x: np.float32) -> np.float32:
    """exp(ψ(x)) for x ≥ 0.02, to about five digits, in plain arithmetic that the compiler can vectorise."""
    f = np.float32
    # ψ(x) = ψ(x + 2) − 1/x − 1/(x + 1), and exp ψ(y + ½) ≈ y + 1/(24 y) − 37/(5760 y³).
    y = x + f(1.5)
    z = f(1) / y
    shifted = y + z * (f(1 / 24) - z * z * (f(37 / 5760) - z * z * f(0.0022)))
    # exp(t) as the 32nd power of a Taylor series.
    t = (x + x + f(1)) / (x * (x + f(1))) * f(-1 / 32)
    power = f(1) + t * (f(1) + t * (f(1 / 2) + t * (f(1 / 6) + t * (f(1 / 24) + t * (f(1 / 120) + t * f(1 / 720))))))
    for _ in range(5):
        power *= power
    return shifted * power


def weights_of(table: Floats, rows: Rows) -> Floats:
    """These rows of a table by word and topic, in the layout of `beta`."""
    return table.take(rows, axis=0).T.copy()


def infer(beta: Floats, counts: Floats, iterations: int) -> Posterior:
    """The E step."""
    topics, words = beta.shape
    if counts.shape != (words,):
        raise ValueError(f"{words} words came with counts of shape {counts.shape}")
    theta, gamma, mix = np.empty(topics, np.float32), np.empty(topics, np.float32), np.empty(topics, np.float32)
    ratio = np.empty(words, np.float32)
    _infer(beta, counts, iterations, theta, gamma, mix, ratio)
    return Posterior(theta, gamma, mix, ratio)


def bound_per_word(counts: Floats, posterior: Posterior) -> float:
    """The lower bound on ln p(document), over its length."""
    return _bound_per_word(counts, posterior.gamma, posterior.mix, posterior.ratio)


@kernel
def _infer(
    beta: Floats, counts: Floats, iterations: int, theta: Floats, gamma: Floats, mix: Floats, ratio: Floats
) -> None:
    topics, words = beta.shape
    length, moved = _sum(counts), np.inf
    for k in range(topics):
        gamma[k] = 1 + _TILT * k / topics
    for iteration in range(iterations + 1):
        mass = _sum(gamma)
        norm = np.float32(1) / exp_digamma(mass)
        for k in range(topics):
            theta[k], mix[k] = gamma[k] / mass, exp_digamma(gamma[k]) * norm
        for i in range(words):
            ratio[i] = 0
        for k in range(topics):
            weight = mix[k]
            for i in range(words):
                ratio[i] += weight * beta[k, i]
        for i in range(words):
            ratio[i] = counts[i] / ratio[i]
        if iteration == iterations or moved < _SETTLED * length:
            break

        moved = 0.0
        for k in range(topics):
            share = np.float32(0)
            for i in range(words):
                share += beta[k, i] * ratio[i]
            updated = ALPHA + mix[k] * share
            moved += abs(updated - gamma[k])
            gamma[k] = updated


@kernel
def _bound_per_word(counts: Floats, gamma: Floats, mix: Floats, ratio: Floats) -> float:
    topics = len(gamma)
    bound = math.lgamma(topics * ALPHA) - topics * math.lgamma(ALPHA) - math.lgamma(float(_sum(gamma)))
    for k in range(topics):
        bound += (ALPHA - gamma[k]) * math.log(mix[k]) + math.lgamma(gamma[k])
    for i in range(len(counts)):
        bound += counts[i] * math.log(counts[i] / ratio[i])
    return float(bound / _sum(counts))


@inline
def _sum(values: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total
