"""An open, bounded vocabulary with document frequencies."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Doubles, Floats, Rows, State
from coawilda.kernels.jit import inline, kernel
from coawilda.text.tokeniser import Terms

UNKNOWN = -1

_COMMON_SHARE = 0.3  # a word in more of the documents than this counts for less
_LEAST_WEIGHT = 0.05  # never zero: in a narrow catalogue every word may be common
_PRIOR_DOCUMENTS = 10  # among the first few documents, no word is known to be common


class Bag(NamedTuple):
    """A document's distinct words, as rows of the vocabulary, and how often each occurs."""

    rows: Rows
    counts: Floats


class _Rows(dict[str, int]):
    """Numbers terms as they are looked up."""

    def __init__(self, terms: list[str]) -> None:
        super().__init__(zip(terms, range(len(terms)), strict=True))
        self.terms = terms

    def __missing__(self, term: str) -> int:
        row = self[term] = len(self.terms)
        self.terms.append(term)
        return row


class Vocabulary:
    """Gives each term a row. When it is full, its owner calls `prune`, which renumbers the rows."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.spellings: list[str] = []
        self._rows = _Rows([])
        self._frequencies = np.zeros(capacity + 1)  # the last, which UNKNOWN names, stays zero
        self._documents = 0.0

    def __len__(self) -> int:
        return len(self.spellings)

    def has_room(self, terms: list[str]) -> bool:
        return len(self.spellings) + len(terms) <= self.capacity

    def add(self, terms: list[str]) -> tuple[Bag, Floats]:
        """Count a document. Returns its words, and their counts times their `weights`."""
        if not self.has_room(terms):
            raise OverflowError("the vocabulary is full")
        tokens = np.fromiter(map(self._rows.__getitem__, terms), np.int32, len(terms))
        new = self._rows.terms[len(self.spellings) :]
        self.spellings.extend(map(terms.spelling, new) if isinstance(terms, Terms) else new)
        self._documents += 1
        rows, counts, weighted = _count(tokens, self._frequencies, self._documents)
        return Bag(rows, counts), weighted

    def look_up(self, terms: list[str]) -> Bag:
        """A document's words, with all new ones as UNKNOWN. Changes nothing."""
        return Bag(*_tally(np.fromiter(map(self._rows.get, terms, repeat(UNKNOWN)), np.int32, len(terms))))

    def weights(self, rows: Rows) -> Floats:
        """What one occurrence of each word counts for: 1, or less if it is in many of the documents."""
        return _weights(self._frequencies[rows], self._documents)

    def prune(self, protected: Rows | None = None) -> Rows:
        """Shrink to half the capacity, keeping protected words, then common ones, then new ones.

        Returns each former row's new one, or UNKNOWN. That array maps UNKNOWN to itself.
        """
        merit = self._frequencies[: len(self)].copy()
        if protected is not None:
            merit[protected] = np.inf
        kept = np.sort(np.argsort(merit, kind="stable")[-(self.capacity // 2) :])
        renumbered = np.full(len(self) + 1, UNKNOWN, np.int32)
        renumbered[kept] = np.arange(len(kept))
        self._rows = _Rows([self._rows.terms[row] for row in kept.tolist()])
        self.spellings = [self.spellings[row] for row in kept.tolist()]
        # Halving lets today's words displace those that were common long ago.
        self._frequencies[: len(kept)] = self._frequencies[kept] / 2
        self._frequencies[len(kept) :] = 0
        self._documents /= 2
        return renumbered

    def state(self) -> State:
        return {
            "terms": list(self._rows),
            "spellings": list(self.spellings),
            "frequencies": self._frequencies[: len(self)].copy(),
            "documents": self._documents,
        }

    def restore(self, state: State) -> None:
        self._rows = _Rows(list(state["terms"]))
        self.spellings = list(state["spellings"])
        self._frequencies = np.zeros(self.capacity + 1)
        self._frequencies[: len(self)] = state["frequencies"]
        self._documents = state["documents"]


@kernel
def _tally(rows: Rows) -> tuple[Rows, Floats]:
    """The distinct values of `rows` in order of appearance, and how often each occurs."""
    size = 16
    while size < 2 * len(rows):
        size *= 2
    places = np.empty(size, np.int32)  # a hash table with linear probing
    for slot in range(size):
        places[slot] = -1
    distinct = np.empty(len(rows), np.int32)
    counts = np.empty(len(rows), np.float32)
    found = 0
    for row in rows:
        slot = (row * 40503 >> 4) & (size - 1)
        while places[slot] >= 0 and distinct[places[slot]] != row:
            slot = (slot + 1) & (size - 1)
        if places[slot] < 0:
            places[slot], distinct[found], counts[found] = found, row, 0
            found += 1
        counts[places[slot]] += 1
    return distinct[:found], counts[:found]


@inline
def _weight(frequency: float, documents: float) -> float:
    share = frequency / (documents + _PRIOR_DOCUMENTS)
    return min(1.0, max(_LEAST_WEIGHT, ((1 - share) / (1 - _COMMON_SHARE)) ** 2))


@kernel
def _count(tokens: Rows, frequencies: Doubles, documents: float) -> tuple[Rows, Floats, Floats]:
    rows, counts = _tally(tokens)
    weighted = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        frequencies[rows[i]] += 1
        weighted[i] = counts[i] * _weight(frequencies[rows[i]], documents)
    return rows, counts, weighted


@kernel
def _weights(frequencies: Doubles, documents: float) -> Floats:
    weights = np.empty(len(frequencies), np.float32)
    for i in range(len(weights)):
        weights[i] = _weight(frequencies[i], documents)
    return weights
