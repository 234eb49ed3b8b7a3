"""The one interface of every model, and of every signal in the blend."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, State, grown
from coawilda.kernels.ragged import Ragged
from coawilda.native.methods import compile_methods, compiled
from coawilda.steps import STRANGER, Query, Steps
from coawilda.topics.config import TopicConfig

NEVER = 2**62


class Params(BaseModel):
    """A model's settings, apart from what it learns."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Model(ABC):
    """Learns from steps and scores candidates. A subclass needs only `learn` and `score`.

    Arrays named in `per_user` and `per_item` grow with the stream, and a row is all zeros until it is first used and
    again once it is forgotten. Attributes without a leading underscore are saved in snapshots: arrays, other models,
    and whatever MessagePack can hold.

    The state must depend on the steps alone, not on how they were batched, and `score` must leave it as it is.
    """

    Params: ClassVar[type[Params]] = Params
    per_user: ClassVar[tuple[str, ...]] = ()
    per_item: ClassVar[tuple[str, ...]] = ()
    uses_text = False
    is_personal: bool = True  # whether lists depend on what the user did

    def __init__(self, params: Any, config: Config) -> None:
        self._params, self._config = params, config
        self._found_parts: list[Model] | None = None

    @abstractmethod
    def learn(self, steps: Steps) -> None:
        """Learn from positive interactions, in order. See `steps.STEP` for their fields."""

    @abstractmethod
    def score(self, query: Query, candidates: Rows) -> Floats:
        """One finite score per candidate; higher is better."""

    @compiled
    def can_score(self, query: Query) -> bool:
        """Where this is false, the list is what is popular lately."""
        return query.user_row != STRANGER

    def negatives(self) -> tuple[int, int]:
        """How many negatives each step should carry: drawn uniformly, and drawn by recent popularity."""
        wanted = [(0, 0), *(part.negatives() for part in self._parts())]
        return max(uniform for uniform, _ in wanted), max(popular for _, popular in wanted)

    def topic_config(self) -> TopicConfig:
        return self._config.topics

    # Items

    def add_item(self, item_row: int, born: float, serial: int) -> None:
        """An item was posted or redated. One known only from interactions first shows in a step."""
        for part in self._parts():
            part.add_item(item_row, born, serial)

    def set_terms(self, item_row: int, terms: Sequence[str]) -> None:
        """An item's text or categories changed."""
        for part in self._parts():
            part.set_terms(item_row, terms)

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        """An item's topic proportions changed; `previous` is all zeros the first time."""
        for part in self._parts():
            part.set_topics(item_row, mixture, previous)

    # Large catalogues

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        """A short list of a few times `width` rows, repeats allowed. None means that every item must be scored."""
        return None

    # Learning to rank

    @compiled
    def next_lesson(self) -> int:
        """The serial of the next step that `study` should see first."""
        return NEVER

    def wants_repeats(self) -> bool:
        """Whether the next lesson is on a list that may hold seen items."""
        return False

    def study(self, query: Query, candidates: Rows, chosen: int) -> None:  # noqa: B027
        """Learn from a list's candidates and the item that the user goes on to choose, which may not be among them."""

    # Reasons and likeness

    def contributions(self, query: Query, candidates: Rows, places: Rows) -> list[dict[str, float]]:
        """For the candidates at `places`, how far each part of the model lifts them above the average one."""
        scores = np.asarray(self.score(query, candidates))
        return [{self._config.model: lift} for lift in (scores[places] - scores.mean()).tolist()]

    def weights(self) -> dict[str, float]:
        """Each signal's share of influence, for a model that has signals."""
        return {}

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        """Named measures, from 0 to about 1, of how like the one item in the query's history each candidate is."""
        return {}

    # Bookkeeping, which few subclasses need to touch

    def reserve(self, users: int, items: int) -> None:
        """Make room for this many rows."""
        for names, rows in ((self.per_user, users), (self.per_item, items)):
            for name in names:
                table = getattr(self, name)
                if isinstance(table, Ragged):
                    table.reserve(rows)
                else:
                    setattr(self, name, grown(table, rows))
        for part in self._parts():
            part.reserve(users, items)

    def merge_users(self, user_row: int, source_row: int) -> None:
        """`source_row` is about to be forgotten, and its history has gone to `user_row`."""
        for part in self._parts():
            part.merge_users(user_row, source_row)

    def forget_users(self, rows: Rows) -> None:
        """Erase these users; their rows will be used again."""
        self._clear(self.per_user, rows)
        for part in self._parts():
            part.forget_users(rows)

    def forget_items(self, gone: Array) -> None:
        """Erase the items marked in `gone`, and every reference to them; their rows will be used again."""
        self._clear(self.per_item, np.flatnonzero(gone).astype(np.int32))
        for part in self._parts():
            part.forget_items(gone)

    def state(self, users: int, items: int) -> State:
        used = dict.fromkeys(self.per_user, users) | dict.fromkeys(self.per_item, items)
        state: State = {}
        for name, value in vars(self).items():
            if name.startswith("_"):
                continue
            if isinstance(value, Model):
                state[name] = value.state(users, items)
            elif isinstance(value, Ragged):
                state[name] = value.state(used[name])
            else:
                state[name] = value[: used[name]] if name in used else value
        return state

    def restore(self, state: State) -> None:
        for name, value in state.items():
            present = getattr(self, name, None)
            if isinstance(present, Model | Ragged):
                present.restore(value)
            elif isinstance(present, np.ndarray) and present.dtype.names:
                setattr(self, name, value.view(present.dtype))  # numba is slow to match a dtype that is merely equal
            else:
                setattr(self, name, value)

    def _parts(self) -> list["Model"]:
        """The models that this one holds as attributes, to which the calls above pass by default."""
        if self._found_parts is None:
            self._found_parts = [value for value in vars(self).values() if isinstance(value, Model)]
        return self._found_parts

    def _clear(self, names: tuple[str, ...], rows: Rows) -> None:
        for name in names:
            table = getattr(self, name)
            if isinstance(table, Ragged):
                table.clear(rows)
            else:
                table[rows] = 0


def compile_model(model: Model) -> None:
    """Compile now what would otherwise first be compiled in the middle of serving."""
    compile_methods(model)
    for part in model._parts():
        compile_model(part)
