"""Words that a candidate shares with the user's recent items: the cosine of their strongest TF-IDF terms.

Terms are hashed, so there is no vocabulary to bound. A term also lists its latest items, to propose them.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Record, Rows, State, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.marks import mark, new_marks, take_marked
from coawilda.kernels.ragged import Lists, Ragged, push, values_of
from coawilda.kernels.top_k import roughly_best
from coawilda.models.base import Params
from coawilda.models.blend.memo import Memo
from coawilda.models.blend.signal import Signal
from coawilda.native.methods import compiled
from coawilda.steps import Query, Steps

_TERMS = 16  # kept per item: one cache line
_MOST_READ = 2000
_HASHES = 1 << 18
# A hash is a page and a slot. A query is looked up by slot alone, in a table that fits the processor's cache.
_TERM = np.dtype([("slot", np.uint16), ("page", np.uint8), ("weight", np.uint8)])
_WEIGHT_UNIT = 255
_PROFILE_UNIT = 2000  # a whole history on one term must fit 16 bits
_POSTINGS = 256  # kept per term
# A query reads the latest of them: more in a larger catalogue, where more items share each term.
_FEWEST_READ, _DOCUMENTS_PER_READ = 64, 1000
_DEPTH = 24
_POSTING = np.dtype([("item_row", np.int32)])


class Wording(Signal):
    features: ClassVar = {"shared words": 2.0}
    per_item = ("terms", "_merits")
    uses_text = True

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.terms = np.zeros((0, _TERMS), _TERM)  # strongest first
        self.documents = 0
        self._frequencies = np.zeros(_HASHES, np.int32)
        self._postings = Ragged(_POSTING)
        self._postings.reserve(_HASHES)
        self._postings.warm_up()
        # The last query's weight for each slot, and its terms, once each.
        self._profile, self._profiled = np.zeros(1 << 16, np.uint16), np.zeros(_DEPTH * _TERMS + 1, _TERM)
        self._profiled_count = 0
        self._memo = Memo()
        self._merits, self._marks = np.zeros(0, np.float32), new_marks(0)  # scratch, all zeros between calls

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._marks = new_marks(items)

    def set_terms(self, item_row: int, terms: Sequence[str]) -> None:
        self._memo.forget()
        self.terms[item_row] = 0
        if not terms:
            return
        self.documents += 1
        text = np.frombuffer("\0".join(terms[:_MOST_READ]).encode(errors="replace"), np.uint8)
        hashes = _hashes(text)
        hashes.sort()
        self._postings.make_room(_TERMS * (2 * _POSTINGS + 4))
        _index(hashes, self._frequencies, self.documents, self._postings.lists, item_row, self.terms[item_row])

    @compiled
    def learn(self, steps: Steps) -> None:
        """Text does not change with interactions."""

    @compiled
    def describe(self, query: Query, candidates: Rows, out: Table) -> None:
        """The square root of each cosine."""
        self._fill_profile(query)
        terms, profile, cosines = self.terms, self._profile, out[0]
        for place in range(len(candidates)):
            row, overlap = np.uint32(candidates[place]), np.int64(0)
            for index in range(_TERMS):
                overlap += np.int64(profile[terms[row, index].slot]) * np.int64(terms[row, index].weight)
            cosines[place] = overlap
        for place in range(len(candidates)):
            cosines[place] = np.sqrt(cosines[place] * np.float32(1 / (_PROFILE_UNIT * _WEIGHT_UNIT)))

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        """Of the items listed under the history's weightiest terms, those that are under the most weight."""
        self._fill_profile(query)
        profile, profiled, count = self._profile, self._profiled, self._profiled_count
        weights, places = np.empty(count, np.float32), np.empty(count, np.int32)
        for place in range(count):
            weights[place], places[place] = np.float32(profile[profiled[place].slot]) * profiled[place].weight, place
        chosen = roughly_best(weights, places, 4 + width // 3)

        postings, merits, marks = self._postings.lists, self._merits, self._marks
        depth = min(max(_FEWEST_READ, self.documents // _DOCUMENTS_PER_READ), _POSTINGS)
        for place in chosen:
            weight = weights[place]
            for posting in values_of(postings, _hash_of(profiled[place]))[-depth:]:
                mark(marks, np.uint32(posting.item_row))
                merits[np.uint32(posting.item_row)] += weight
        room = np.empty(len(chosen) * depth, np.int32)
        rows = room[: take_marked(marks, room)]
        found = np.empty(len(rows), np.float32)
        for place in range(len(rows)):
            row = np.uint32(rows[place])
            found[place], merits[row] = merits[row], 0
        return roughly_best(found, rows, width + min(len(query.history), _DEPTH))

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        out = np.empty((1, len(candidates)), np.float32)
        self.describe(query, candidates, out)
        return {"text": np.square(out[0])}

    def forget_items(self, gone: Array) -> None:
        self._memo.forget()
        super().forget_items(gone)
        self._postings.remove_items(gone)

    def state(self, users: int, items: int) -> State:
        used = np.flatnonzero(self._frequencies)  # so that a small catalogue has a small snapshot
        postings = self._postings.state(_HASHES)
        postings["lengths"] = postings["lengths"][used]
        return super().state(users, items) | {"index": {"hashes": used, "counts": self._frequencies[used], **postings}}

    def restore(self, state: State) -> None:
        index = state.pop("index")
        lengths = np.zeros(_HASHES, np.int32)
        self._frequencies[index["hashes"]], lengths[index["hashes"]] = index["counts"], index["lengths"]
        self._postings.restore({"lengths": lengths, "values": index["values"]})
        super().restore(state)

    @compiled
    def _fill_profile(self, query: Query) -> None:
        if not self._memo.is_new(query):
            return
        terms, profile, profiled = self.terms, self._profile, self._profiled
        for term in profiled[: self._profiled_count]:
            profile[term.slot] = 0
        share, fade, count = _PROFILE_UNIT / _WEIGHT_UNIT, self._params.text_fade, 0
        for index in range(min(len(query.history), _DEPTH)):
            row, scale = query.history[index], np.float32(share * min(query.strengths[index], np.float32(3)))
            firsts = 0  # as bits: a place to write that hung on each sum would stall the next
            for place in range(_TERMS):
                term = terms[row, place]
                before, weight = profile[term.slot], np.uint16(scale * term.weight)
                profile[term.slot] = before + weight
                firsts |= ((before == 0) & (weight > 0)) << place
            for place in range(_TERMS):
                profiled[np.uint32(count)] = terms[row, place]
                count += firsts >> place & 1
            share *= fade
        self._profiled_count = count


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
            value = ((value ^ text[place]) * 0x01000193) & 0xFFFFFFFF
    return hashes[:count]


@kernel
def _index(hashes: Rows, frequencies: Rows, documents: int, postings: Lists, row: int, terms: Array) -> None:
    """Count a document's sorted hashes, and keep the strongest in `terms`."""
    kept, weights = np.zeros(_TERMS + 1, np.int32), np.zeros(_TERMS + 1, np.float32)
    start = 0
    for end in range(1, len(hashes) + 1):
        if end < len(hashes) and hashes[end] == hashes[start]:
            continue
        term = hashes[start]
        frequencies[term] += 1
        weight = np.sqrt(end - start) * np.log((documents + 20) / (frequencies[term] + 10))
        place = _TERMS
        while place > 0 and weights[place - 1] < weight:
            kept[place], weights[place] = kept[place - 1], weights[place - 1]
            place -= 1
        kept[place], weights[place] = term, weight
        start = end

    squares = 0.0
    for place in range(_TERMS):
        squares += weights[place] ** 2
    for place in range(_TERMS):
        if weights[place] > 0:
            entry = terms[place]
            entry.page, entry.slot = kept[place] >> 16, kept[place] & 0xFFFF
            entry.weight = np.ceil(_WEIGHT_UNIT * weights[place] / np.sqrt(squares) - 1e-3)
            postings.values[push(postings, kept[place], _POSTINGS)].item_row = row


@inline
def _hash_of(term: Record) -> int:
    return int(np.int64(term.page) << 16 | np.int64(term.slot))
