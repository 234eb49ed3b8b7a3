"""An open, bounded vocabulary with document frequencies."""

from itertools import repeat

import numpy as np

from coawilda.arrays import Doubles, Floats, Rows, State
from coawilda.jit import inline, kernel
from coawilda.text.tokeniser import Terms

UNKNOWN = -1

_COMMON_SHARE = 0.3  # a word in more of the documents than this counts for less
_LEAST_WEIGHT = 0.05  # never zero: in a narrow catalogue every word may be common
_PRIOR_DOCUMENTS = 10  # among the first few documents, no word is known to be common


class Vocabulary:
    """Gives each term a row. When it is full, its owner calls `prune`, which renumbers the rows."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.spellings: list[str] = []
        self._rows: dict[str, int] = {}
        self._frequencies = np.zeros(capacity)
        self._documents = 0.0

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self, terms: list[str]) -> Rows:
        """Each term's row, or UNKNOWN."""
        return np.fromiter(map(self._rows.get, terms, repeat(UNKNOWN)), np.int32, len(terms))

    def add(self, terms: list[str]) -> tuple[Rows, Floats]:
        """Count a document, for whose terms there must be room. Returns its distinct rows and their weighted counts."""
        found = list(map(self._rows.get, terms))
        place = 0
        for _ in range(found.count(None)):
            place = found.index(None, place)
            term = terms[place]
            found[place] = self._rows.setdefault(term, len(self._rows))
            if len(self.spellings) < len(self._rows):
                self.spellings.append(terms.spelling(term) if isinstance(terms, Terms) else term)
        if len(self) > self.capacity:
            raise OverflowError("the vocabulary is full")
        self._documents += 1
        return _count(np.array(found, np.int32), self._frequencies, self._documents)

    def weights(self, rows: Rows) -> Floats:
        """What one occurrence of each word counts for: 1, or less if it is in most documents."""
        return _weights(np.where(rows == UNKNOWN, 0, self._frequencies[rows]), self._documents)

    def spelling(self, term: str) -> str:
        return self.spellings[self._rows[term]] if term in self._rows else term

    def prune(self) -> Rows:
        """Keep the commoner half of the words, the newer among equals. Returns their former rows, in their new order."""
        kept = np.sort(np.argsort(self._frequencies[: len(self)], kind="stable")[-(self.capacity // 2) :])
        terms, rows = list(self._rows), kept.tolist()
        self._rows = {terms[old]: new for new, old in enumerate(rows)}
        self.spellings = [self.spellings[old] for old in rows]
        # Halving lets today's words displace those that were common long ago.
        self._frequencies[: len(kept)] = self._frequencies[kept] / 2
        self._frequencies[len(kept) :] = 0
        self._documents /= 2
        return kept.astype(np.int32)

    def state(self) -> State:
        return {
            "terms": list(self._rows),
            "spellings": list(self.spellings),
            "frequencies": self._frequencies[: len(self)].copy(),
            "documents": self._documents,
        }

    def restore(self, state: State) -> None:
        self._rows = {term: row for row, term in enumerate(state["terms"])}
        self.spellings = list(state["spellings"])
        self._frequencies = np.zeros(self.capacity)
        self._frequencies[: len(self)] = state["frequencies"]
        self._documents = state["documents"]


@kernel
def tally(rows: Rows) -> tuple[Rows, Floats]:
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
def _count(tokens: Rows, frequencies: Doubles, documents: float) -> tuple[Rows, Floats]:
    rows, counts = tally(tokens)
    for i in range(len(rows)):
        frequencies[rows[i]] += 1
        counts[i] *= _weight(frequencies[rows[i]], documents)
    return rows, counts


@kernel
def _weights(frequencies: Doubles, documents: float) -> Floats:
    weights = np.empty(len(frequencies), np.float32)
    for i in range(len(weights)):
        weights[i] = _weight(frequencies[i], documents)
    return weights
