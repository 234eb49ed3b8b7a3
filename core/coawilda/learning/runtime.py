"""Joins the facts and what is learned into the arrays that kernels work on, and keeps room in them."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import cast

import numpy as np

from coawilda.config import Config
from coawilda.data.exposure import SHOWING
from coawilda.data.facts import TOUCH, Facts
from coawilda.kernels.arrays import Array, Rows, Table, grown_scratch
from coawilda.kernels.interfaces import Examples, compiled, interpreted
from coawilda.kernels.structs import CompilePlan, Structs
from coawilda.learning.adapters import ModelScorer, ModelTrainer, TrendingScorer
from coawilda.learning.factor_loop import FactorArrays
from coawilda.learning.learner import Learner
from coawilda.learning.loop import Tables, Trainer, compiled_learn_touches, compiled_top_items, learn_touches
from coawilda.models.factor import Factor
from coawilda.pipeline.pipeline import Scored, Scorer, scorer_examples, top_items
from coawilda.pipeline.query import Request
from coawilda.ranking.blend import Blend
from coawilda.steps import STEP, Query

RUN = 256  # the most touches that are learned in one call
_SPARE_ROWS = 256


class Runtime:
    """The one way into the learning loop and the list pipeline."""

    def __init__(self, facts: Facts, learner: Learner, is_shared: bool = False, structs: Structs | None = None) -> None:
        """Tables that are shared with a recommender in use must not grow yet: it may be reading them in a thread."""
        self.facts, self.learner = facts, learner
        self.trending = TrendingScorer(learner.trending, facts.clock)
        self.user_room = self.item_room = 0
        self._touch_room, self._structs = 0, structs or Structs()
        self.is_compiled = isinstance(learner.model, Blend) and learner.model.is_compiled
        self._closed, self._showings, self._steps = np.zeros(1, np.int64), np.zeros(RUN, SHOWING), np.zeros(RUN, STEP)
        self.reserve(0 if is_shared else _SPARE_ROWS)

    @cached_property
    def tables(self) -> Tables:
        model, learner, share = self.learner.model, self.learner, self._structs.of
        if isinstance(model, Blend):
            state = model.trainer(self._structs)
            scorer = state.scorer
            trainer = compiled(Trainer, share(state), _examples) if model.is_compiled else interpreted(Trainer, state)
        else:
            scorer = interpreted(Scorer, ModelScorer(model, self.trending))
            trainer = interpreted(Trainer, ModelTrainer(model))
        learned = share(learner.sampler.arrays), share(learner.trending.arrays()), scorer, trainer
        tables = Tables(share(self.facts.arrays()), *learned, self._closed, self._showings, self._steps)
        return share(tables) if self.is_compiled else tables

    @cached_property
    def _factor_tables(self) -> Tables | None:
        model, trending, share = self.learner.model, self.learner.trending.arrays(), self._structs.of
        if not (isinstance(model, Factor) and (arrays := model.online_arrays())):
            return None
        state = FactorArrays(*arrays, trending.counts, trending.half_life, self.facts.clock)
        scorer = compiled(Scorer, share(state, "scorer"), scorer_examples)
        return share(self.tables._replace(scorer=scorer, trainer=compiled(Trainer, share(state, "trainer"), _examples)))

    @cached_property
    def _measures(self) -> dict[str, Callable[[Rows, Rows], Table]]:
        signals = zip(cast(Blend, self.learner.model).signals, self.tables.scorer.state.signals, strict=True)
        states = {name: signal.state for name, signal in signals if hasattr(signal.state, "likeness")}
        return {name: partial(state.likeness.__func__, state) for name, state in states.items()}

    def refresh(self) -> None:
        """Call after anything that may have replaced an array."""
        for name in ("tables", "_factor_tables", "_measures"):
            vars(self).pop(name, None)

    def reserve(self, spare_rows: int = _SPARE_ROWS) -> None:
        """Make room for every id that there is, and some more."""
        facts = self.facts
        self.user_room = len(facts.users.ids.names) + spare_rows
        self.item_room = len(facts.catalogue.ids.names) + spare_rows
        facts.reserve(self.user_room, self.item_room)
        self.learner.reserve(self.user_room, self.item_room)
        self._closed = grown_scratch(self._closed, self.item_room + 1)
        self.refresh()

    def lose_room(self) -> None:
        """Call after Python has added to the users' lists."""
        self._touch_room = 0
        self.refresh()

    def learn(self, touches: Array, received: float, depths: Rows, ranks: Rows) -> int:
        """Returns how many were retries."""
        if len(touches) > self._touch_room:
            self._make_room()
        self._touch_room -= len(touches)
        if (tables := self.tables if self.is_compiled else self._factor_tables) is not None:
            return compiled_learn_touches(tables, touches, received, depths, ranks)
        with np.errstate(over="ignore"):  # hashes overflow on purpose
            return learn_touches(self.tables, touches, received, depths, ranks)

    def top(self, request: Request, scorer: object = None) -> Scored:
        """The best items by the served model, or by another scorer."""
        if scorer is None and self.is_compiled:
            return Scored(*compiled_top_items(self.tables, request[:]))
        tables = self.tables
        return top_items(
            tables.facts, tables.closed, tables.scorer if scorer is None else interpreted(Scorer, scorer), request
        )

    def signal_likeness(self, query: Query, rows: Rows, others: Rows) -> dict[str, Table]:
        """`Blend.likeness`, for rows that need no check."""
        if not self.is_compiled:
            return cast(Blend, self.learner.model).likeness(query, rows, others)
        return {name: measure(rows, others) for name, measure in self._measures.items()}

    def _make_room(self) -> None:
        model, self._touch_room = self.learner.model, RUN
        if self.facts.make_room(RUN) | (isinstance(model, Blend) and model.make_room(RUN)):
            self.refresh()


def _examples() -> Examples:
    facts, touches = CompilePlan().of(Facts(Config()).arrays()), np.zeros(0, TOUCH)
    return {
        "look_ahead": (0, (facts, np.zeros(0, np.int64), touches, 0, 0.0)),
        "train": (None, (facts, touches, np.zeros(0, SHOWING), np.zeros(0, STEP))),
    }
