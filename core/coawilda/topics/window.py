"""The latest documents, kept for retraining and for explaining a drift."""

from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from coawilda.arrays import Floats, State

MAX_DOCUMENTS = 2_000
MAX_TOKENS = 150_000


class Entry(NamedTuple):
    item_row: int
    terms: list[str]
    theta: Floats


class Window:
    """Documents by number, from 1. Its bounds are those of a retraining's cost."""

    def __init__(self) -> None:
        self.documents = 0
        self._entries: deque[Entry] = deque()
        self._tokens = 0
        # By item row, the number and item id of its document, unless that was since replaced or forgotten.
        self._current: dict[int, tuple[int, str]] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def append(self, item_id: str, entry: Entry) -> None:
        self.documents += 1
        self._entries.append(entry)
        self._tokens += len(entry.terms)
        self._current[entry.item_row] = self.documents, item_id
        while len(self._entries) > MAX_DOCUMENTS or self._tokens > MAX_TOKENS:
            number = self.documents - len(self._entries) + 1
            oldest = self._entries.popleft()
            self._tokens -= len(oldest.terms)
            if self.item_id(number, oldest) is not None:
                del self._current[oldest.item_row]

    def latest(self, count: int) -> list[Entry]:
        """Up to `count` entries, oldest first."""
        return list(islice(reversed(self._entries), count))[::-1]

    def item_id(self, number: int, entry: Entry) -> str | None:
        """The item that a document describes, if it still does."""
        current, item_id = self._current.get(entry.item_row, (0, None))
        return item_id if current == number else None

    def revise(self, thetas: Floats) -> list[tuple[int, Floats]]:
        """Give the latest documents new topics. Returns the item rows and topics of those that are current."""
        stale = [self._entries.pop() for _ in thetas][::-1]
        revised = [Entry(entry.item_row, entry.terms, theta) for entry, theta in zip(stale, thetas, strict=True)]
        self._entries.extend(revised)
        numbered = enumerate(revised, self.documents - len(revised) + 1)
        return [(entry.item_row, entry.theta) for number, entry in numbered if self.item_id(number, entry) is not None]

    def forget(self, item_rows: Iterable[int]) -> None:
        for item_row in item_rows:
            self._current.pop(item_row, None)

    def state(self) -> State:
        return {
            "documents": self.documents,
            "item_rows": [entry.item_row for entry in self._entries],
            "terms": [entry.terms for entry in self._entries],
            "thetas": np.array([entry.theta for entry in self._entries], np.float32),
            "current": [[item_row, *held] for item_row, held in self._current.items()],
        }

    def restore(self, state: State) -> None:
        self.documents = state["documents"]
        self._entries = deque(map(Entry, state["item_rows"], state["terms"], np.array(state["thetas"])))
        self._tokens = sum(map(len, state["terms"]))
        self._current = {item_row: (number, item_id) for item_row, number, item_id in state["current"]}
