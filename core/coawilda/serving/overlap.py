"""How alike one item is to others, by all measures together. Diversity asks this once for each place of a list."""

from functools import partial
from typing import Any

import numpy as np

from coawilda.kernels.arrays import Floats, Rows, Table
from coawilda.kernels.jit import kernel
from coawilda.learning.runtime import Runtime
from coawilda.pipeline.diversity import Likeness
from coawilda.ranking.blend import Blend
from coawilda.serving.similar import WEIGHTS, likeness, shared_topics
from coawilda.signals.covisits import CovisitArrays
from coawilda.signals.terms import TermArrays

_SIGNALS = ("text", "categories", "covisits")
_MEASURE_WEIGHTS = np.array([WEIGHTS[name] for name in (*_SIGNALS, "topics")], np.float32)
_by_terms, _by_covisits = TermArrays.likeness, CovisitArrays.likeness


def total_likeness(runtime: Runtime) -> Likeness:
    """It holds until the next write. For the default blend, it is one compiled call."""
    model = runtime.learner.model
    if not (isinstance(model, Blend) and model.is_compiled):
        return partial(_by_any_model, runtime)
    signals = dict(zip(model.signals, runtime.tables.scorer.state.signals, strict=True))
    text, categories, covisits = (signals[name].state for name in _SIGNALS)
    return partial(_by_blend, text, categories, covisits, runtime.learner.mixtures, _MEASURE_WEIGHTS)


def _by_any_model(runtime: Runtime, row: int, others: Rows) -> Floats:
    tables, stored = likeness(runtime, np.array([row], np.int32), others), runtime.facts.catalogue.stored
    total: Floats = np.concatenate(list(tables.values())).sum(axis=0, dtype=np.float32)
    if "categories" not in tables and (item := stored(row)) and (own := set(item.categories)):
        is_apart = [other is None or own.isdisjoint(other.categories) for other in map(stored, others.tolist())]
        total += WEIGHTS["categories"] * ~np.array(is_apart)
    return total


@kernel
def _by_blend(
    text: Any, categories: Any, covisits: Any, mixtures: Table, weights: Floats, row: int, others: Rows
) -> Floats:
    rows, total = np.empty(1, np.int32), np.zeros(len(others), np.float32)
    rows[0] = row
    tables = (
        _by_terms(text, rows, others),
        _by_terms(categories, rows, others),
        _by_covisits(covisits, rows, others),
        shared_topics(mixtures, rows, others),
    )
    for measure in range(len(tables)):
        table = tables[measure]
        for place in range(len(others)):
            total[place] += weights[measure] * table[0, place]
    return total
