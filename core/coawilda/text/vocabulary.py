"""An open, bounded vocabulary with document frequencies."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Doubles, Floats, Rows, State
from coawilda.kernels.jit import kernel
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
        self._places = np.zeros(capacity + 1, np.int32)  # scratch, all zeros between calls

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
        bag = self._bag_of(tokens)
        self._frequencies[bag.rows] += 1
        return bag, bag.counts * self.weights(bag.rows)

    def look_up(self, terms: list[str]) -> Bag:
        """A document's words, with all new ones as UNKNOWN. Changes nothing."""
        return self._bag_of(np.fromiter(map(self._rows.get, terms, repeat(UNKNOWN)), np.int32, len(terms)))

    def weights(self, rows: Rows) -> Floats:
        """What one occurrence of each word counts for: 1, or less if it is in many of the documents."""
        weights = np.empty(len(rows), np.float32)
        _weigh(self._frequencies.take(rows), self._documents, weights)
        return weights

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

    def _bag_of(self, tokens: Rows) -> Bag:
        counts = np.zeros(len(tokens), np.float32)
        found = _tally(tokens, counts, self._places)
        return Bag(tokens[:found], counts[:found])


@kernel
def _tally(rows: Rows, counts: Floats, places: Rows) -> int:
    """Move the distinct rows to the front, in order of appearance, and count each. Returns how many there are."""
    found = 0
    for i in range(len(rows)):
        row = rows[i]
        if places[row] == 0:
            rows[found] = row
            found += 1
            places[row] = found
        counts[places[row] - 1] += 1
    for i in range(found):
        places[rows[i]] = 0
    return found


@kernel
def _weigh(frequencies: Doubles, documents: float, weights: Floats) -> None:
    for i in range(len(weights)):
        rarity = (1 - frequencies[i] / (documents + _PRIOR_DOCUMENTS)) / (1 - _COMMON_SHARE)
        weights[i] = min(1.0, max(_LEAST_WEIGHT, rarity * rarity))
