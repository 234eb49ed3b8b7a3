"""Variational inference for one document (Blei, Ng and Jordan, "Latent Dirichlet allocation", 2003).

`beta[k, i]` is the weight of the document's i-th distinct word in topic k. Loops run along the words, because
there are usually more of them than topics. No loop both stores and sums: whether such a loop is vectorised, and so
how it rounds, would depend on where its arrays happen to lie in memory.
"""

import math

import numpy as np

from coawilda.kernels.arrays import Floats
from coawilda.kernels.jit import inline, kernel

ALPHA = 0.1  # the Dirichlet prior of a document's topics
ETA = 0.1  # the Dirichlet prior of a topic's words

ITERATIONS = 20
# Unused topics are all alike. From an even start they would share every new subject, and stay alike for ever.
_TILT = 0.2
_SETTLED = 0.002  # the share of a document's words that may still be moving between topics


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


@kernel
def infer(beta: Floats, counts: Floats, iterations: int) -> tuple[Floats, Floats, Floats]:
    """The E step. Returns γ, and two factors of the expected counts: nᵢ φᵢₖ = mix[k] · beta[k, i] · ratio[i]."""
    topics, words = beta.shape
    gamma, mix, ratio = np.empty(topics, np.float32), np.empty(topics, np.float32), np.empty(words, np.float32)
    length = _sum(counts)
    for k in range(topics):
        gamma[k] = 1 + _TILT * k / topics
    for _ in range(iterations):
        _weigh(beta, counts, gamma, mix, ratio)
        moved = 0.0
        for k in range(topics):
            share = np.float32(0)
            for i in range(words):
                share += beta[k, i] * ratio[i]
            updated = ALPHA + mix[k] * share
            moved += abs(updated - gamma[k])
            gamma[k] = updated
        if moved < _SETTLED * length:
            break
    _weigh(beta, counts, gamma, mix, ratio)
    return gamma, mix, ratio


@kernel
def bound_per_word(counts: Floats, gamma: Floats, mix: Floats, ratio: Floats) -> float:
    """The lower bound on ln p(document) over its length, from the results of `infer`."""
    topics, mass = len(gamma), float(_sum(gamma))
    bound = math.lgamma(topics * ALPHA) - topics * math.lgamma(ALPHA) - math.lgamma(mass)
    for k in range(topics):
        bound += (ALPHA - gamma[k]) * math.log(mix[k]) + math.lgamma(gamma[k])
    for i in range(len(counts)):
        bound += counts[i] * math.log(counts[i] / ratio[i])
    return float(bound / _sum(counts))


@kernel
def proportions(gamma: Floats) -> Floats:
    """θ, the mean of a Dirichlet distribution."""
    theta = np.empty(len(gamma), np.float32)
    mass = _sum(gamma)
    for k in range(len(gamma)):
        theta[k] = gamma[k] / mass
    return theta


@inline
def _weigh(beta: Floats, counts: Floats, gamma: Floats, mix: Floats, ratio: Floats) -> None:
    topics, words = beta.shape
    norm = np.float32(1) / exp_digamma(_sum(gamma))
    for k in range(topics):
        mix[k] = exp_digamma(gamma[k]) * norm
    for i in range(words):
        ratio[i] = 0
    for k in range(topics):
        weight = mix[k]
        for i in range(words):
            ratio[i] += weight * beta[k, i]
    for i in range(words):
        ratio[i] = counts[i] / ratio[i]


@inline
def _sum(values: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total
