"""The simple way to write a recommender: learn from steps, and score candidates."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property

from coawilda.kernels.arrays import Floats, Rows
from coawilda.models.component import Component
from coawilda.models.component import Params as Params
from coawilda.steps import STRANGER, Query, Steps


class Model(Component, ABC):
    """Learns from steps and scores candidates. It can make lists alone, or be a signal in the blend.

    A subclass needs only `learn` and `score`. Attributes without a leading underscore are saved in snapshots: arrays,
    other models, and whatever MessagePack can hold.

    The state must depend on the steps alone, not on how they were batched, and `score` must leave it as it is.
    """

    is_personal: bool = True  # whether lists depend on what the user did

    @abstractmethod
    def learn(self, steps: Steps) -> None:
        """Learn from positive interactions, in order. See `steps.STEP` for their fields."""

    @abstractmethod
    def score(self, query: Query, candidates: Rows) -> Floats:
        """One score per candidate; higher is better, and NaN is worst."""

    def can_score(self, query: Query) -> bool:
        """Where this is false, the list is what is popular lately."""
        return query.user_row != STRANGER

    def propose(self, query: Query, width: int) -> Rows | None:
        """A short list of a few times `width` rows, repeats allowed. None means that every item must be scored."""
        return None

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        """Named measures, from 0 to about 1, of how like the one item in the query's history each candidate is."""
        return {}

    def _saved(self) -> Iterable[str]:
        return [name for name in vars(self) if not name.startswith("_")]

    def _parts(self) -> Sequence[Component]:
        return self._held_models

    @cached_property
    def _held_models(self) -> list[Component]:
        return [value for value in vars(self).values() if isinstance(value, Component)]
