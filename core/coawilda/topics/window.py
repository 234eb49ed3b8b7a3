"""The latest documents, kept for retraining and for explaining a drift."""

from collections import deque
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Floats, Rows, State
from coawilda.text.vocabulary import Bag
from coawilda.topics.batch import Corpus, corpus_of

MAX_DOCUMENTS = 2_000
MAX_WORDS = 100_000  # summed over the documents, counting each word once in each


class Entry(NamedTuple):
    item_row: int
    bag: Bag
    theta: Floats
    time: float


class Window:
    """Documents by number, from 1. Its bounds are those of a retraining's cost."""

    def __init__(self) -> None:
        self.documents = 0
        self._entries: deque[Entry] = deque()
        self._words = 0
        # By item row, the number and item id of its document, unless that was since replaced or forgotten.
        self._current: dict[int, tuple[int, str]] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def append(self, item_id: str, entry: Entry) -> None:
        self.documents += 1
        self._entries.append(entry)
        self._words += len(entry.bag.rows)
        self._current[entry.item_row] = self.documents, item_id
        while len(self._entries) > MAX_DOCUMENTS or self._words > MAX_WORDS:
            number = self.documents - len(self._entries) + 1
            oldest = self._entries.popleft()
            self._words -= len(oldest.bag.rows)
            if self._item_id(number, oldest) is not None:
                del self._current[oldest.item_row]

    def latest(self, count: int) -> list[Entry]:
        """Up to `count` entries, oldest first."""
        return list(islice(reversed(self._entries), count))[::-1]

    def named(self, count: int) -> list[tuple[Entry, str | None]]:
        """Like `latest`, each with the id of the item that it describes, if it still does."""
        entries = self.latest(count)
        numbered = enumerate(entries, self.documents - len(entries) + 1)
        return [(entry, self._item_id(number, entry)) for number, entry in numbered]

    def revise(self, thetas: Floats) -> list[tuple[int, Floats]]:
        """Give the latest documents new topics. Returns the item rows and topics of those that are current."""
        stale = [self._entries.pop() for _ in thetas][::-1]
        self._entries.extend(entry._replace(theta=theta) for entry, theta in zip(stale, thetas, strict=True))
        return [(entry.item_row, entry.theta) for entry, item_id in self.named(len(thetas)) if item_id is not None]

    def forget(self, item_rows: Iterable[int]) -> None:
        for item_row in item_rows:
            self._current.pop(item_row, None)

    def renumber(self, renumbered: Rows) -> None:
        """Follow a pruning of the vocabulary."""
        self._entries = deque(
            entry._replace(bag=Bag(renumbered[entry.bag.rows], entry.bag.counts)) for entry in self._entries
        )

    def state(self) -> State:
        return {
            "documents": self.documents,
            "item_rows": [entry.item_row for entry in self._entries],
            "corpus": corpus_of([entry.bag for entry in self._entries])._asdict(),
            "thetas": np.array([entry.theta for entry in self._entries], np.float32),
            "times": [entry.time for entry in self._entries],
            "current": [[item_row, *held] for item_row, held in self._current.items()],
        }

    def restore(self, state: State) -> None:
        starts, words, counts = (np.array(state["corpus"][name]) for name in Corpus._fields)
        bags = [Bag(words[start:end], counts[start:end]) for start, end in pairwise(starts.tolist())]
        self.documents = state["documents"]
        self._entries = deque(
            map(Entry, state["item_rows"], bags, np.array(state["thetas"]), state["times"], strict=True)
        )
        self._words = len(words)
        self._current = {item_row: (number, item_id) for item_row, number, item_id in state["current"]}

    def _item_id(self, number: int, entry: Entry) -> str | None:
        current, item_id = self._current.get(entry.item_row, (0, None))
        return item_id if current == number else None
