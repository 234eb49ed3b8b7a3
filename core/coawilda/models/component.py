"""What models and signals share: tables that grow with the stream, and their part of a snapshot."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, State, grown
from coawilda.kernels.ragged import Ragged
from coawilda.topics.config import TopicConfig


class Params(BaseModel):
    """A model's settings, apart from what it learns."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Component:
    """Anything that learns. It hears of changes to items and users, and passes them on to its parts.

    Arrays named in `per_user` and `per_item` grow with the stream, and a row is all zeros until it is first used and
    again once it is forgotten.
    """

    Params: ClassVar[type[Params]] = Params
    per_user: ClassVar[tuple[str, ...]] = ()
    per_item: ClassVar[tuple[str, ...]] = ()
    saved: ClassVar[tuple[str, ...]] = ()  # the attributes that go into a snapshot
    uses_text = False

    def __init__(self, params: Any, config: Config) -> None:
        self._params, self._config = params, config

    def negatives(self) -> tuple[int, int]:
        """How many negatives each step should carry: drawn uniformly, and drawn by recent popularity."""
        wanted = [(0, 0), *(part.negatives() for part in self._parts())]
        return max(uniform for uniform, _ in wanted), max(popular for _, popular in wanted)

    def topic_config(self) -> TopicConfig:
        return self._config.topics

    def add_item(self, item_row: int, born: float, serial: int) -> None:
        """An item was posted or redated. One known only from interactions first shows in a step."""
        for part in self._parts():
            part.add_item(item_row, born, serial)

    def set_terms(self, item_row: int, terms: Sequence[str]) -> None:
        """An item's text or categories changed. A category is a term that starts with `#`."""
        for part in self._parts():
            part.set_terms(item_row, terms)

    def set_topics(self, item_row: int, mixture: Floats, previous: Floats) -> None:
        """An item's topic proportions changed; `previous` is all zeros the first time."""
        for part in self._parts():
            part.set_topics(item_row, mixture, previous)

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
        for name in self._saved():
            value = getattr(self, name)
            if isinstance(value, Component):
                state[name] = value.state(users, items)
            elif isinstance(value, Ragged):
                state[name] = value.state(used[name])
            else:
                state[name] = value[: used[name]] if name in used else value
        return state

    def restore(self, state: State) -> None:
        for name, value in state.items():
            present = getattr(self, name, None)
            if isinstance(present, Component | Ragged):
                present.restore(value)
            elif isinstance(present, np.ndarray) and present.dtype.names:
                setattr(self, name, value.view(present.dtype))  # numba is slow to match a dtype that is merely equal
            else:
                setattr(self, name, value)

    def _saved(self) -> Iterable[str]:
        return self.saved

    def _parts(self) -> Sequence[Component]:
        return ()

    def _clear(self, names: tuple[str, ...], rows: Rows) -> None:
        for name in names:
            table = getattr(self, name)
            if isinstance(table, Ragged):
                table.clear(rows)
            else:
                table[rows] = np.zeros((), table.dtype)  # a plain 0 would leave stray bytes in a record's padding
