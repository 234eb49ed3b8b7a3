"""Turns an item's terms into a short TF-IDF vector, and lists each term's latest items."""

from collections.abc import Sequence

import numpy as np

from coawilda.kernels.arrays import Array, Record, Rows, State, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.ragged import Lists, Ragged, push

TERMS = 16  # kept per item: one cache line
POSTINGS = 256  # kept per term
WEIGHT_UNIT = 255
SLOTS = 1 << 16
# A hash is a page and a slot. A query is looked up by slot alone, in a table that fits the processor's cache.
TERM = record_type([("slot", "u2"), ("page", "u1"), ("weight", "u1")])

_HASHES = 4 * SLOTS
_MOST_READ = 2000
_POSTING = record_type([("item_row", "i4")])


class TermIndex:
    """The document frequencies and postings of hashed terms."""

    def __init__(self) -> None:
        self.postings = Ragged(_POSTING)
        self.postings.reserve(_HASHES)
        self._frequencies, self._documents = np.zeros(_HASHES, np.int32), 0

    def add(self, item_row: int, terms: Sequence[str], vector: Array) -> None:
        """Count an item's terms, and put the strongest in `vector`."""
        vector.view(np.uint32)[:] = 0
        if not terms:
            return
        self._documents += 1
        hashes = _hashes(np.frombuffer("\0".join(terms[:_MOST_READ]).encode(errors="replace"), np.uint8))
        hashes.sort()
        self.postings.make_room(TERMS * (2 * POSTINGS + 4))
        _index(hashes, self._frequencies, self._documents, self.postings.lists, item_row, vector)

    def state(self) -> State:
        used = np.flatnonzero(self._frequencies)  # so that a small catalogue has a small snapshot
        postings = self.postings.state(_HASHES)
        postings["lengths"] = postings["lengths"][used]
        return {"documents": self._documents, "hashes": used, "counts": self._frequencies[used], **postings}

    def restore(self, state: State) -> None:
        lengths, self._documents = np.zeros(_HASHES, np.int32), state["documents"]
        self._frequencies[state["hashes"]], lengths[state["hashes"]] = state["counts"], state["lengths"]
        self.postings.restore({"lengths": lengths, "values": state["values"]})


@inline
def hash_of(term: Record) -> int:
    return int(np.int64(term.page) << 16 | np.int64(term.slot))


@kernel
def _hashes(text: Array) -> Rows:
    """FNV-1a of each NUL-separated term."""
    hashes = np.empty(len(text) + 1, np.int32)
    count, value = 0, 0x811C9DC5
    for place in range(len(text) + 1):
        if place == len(text) or text[place] == 0:
            hashes[count] = (value ^ (value >> 18)) % _HASHES
            count, value = count + 1, 0x811C9DC5
        else:
            value = ((value ^ int(text[place])) * 0x01000193) & 0xFFFFFFFF
    return hashes[:count]


@kernel
def _index(hashes: Rows, frequencies: Rows, documents: int, postings: Lists, row: int, vector: Array) -> None:
    """`hashes` are sorted."""
    kept, weights = np.zeros(TERMS + 1, np.int32), np.zeros(TERMS + 1, np.float32)
    start = 0
    for end in range(1, len(hashes) + 1):
        if end < len(hashes) and hashes[end] == hashes[start]:
            continue
        term = hashes[start]
        frequencies[term] += 1
        weight = np.sqrt(end - start) * np.log((documents + 20) / (frequencies[term] + 10))
        place = TERMS
        while place > 0 and weights[place - 1] < weight:
            kept[place], weights[place] = kept[place - 1], weights[place - 1]
            place -= 1
        kept[place], weights[place] = term, weight
        start = end

    squares = 0.0
    for place in range(TERMS):
        squares += weights[place] ** 2
    for place in range(TERMS):
        if weights[place] > 0:
            entry = vector[place]
            entry.page, entry.slot = kept[place] >> 16, kept[place] & 0xFFFF
            entry.weight = np.ceil(WEIGHT_UNIT * weights[place] / np.sqrt(squares) - 1e-3)
            postings.values[push(postings, kept[place], POSTINGS)].item_row = row
