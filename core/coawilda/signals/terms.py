"""Words and categories that a candidate shares with what the user liked, disliked, clicked or passed over.

An item is the unit vector of its strongest TF-IDF terms. Terms are hashed, so there is no vocabulary to bound.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Array, Floats, Rows, State, Table, grown_scratch
from coawilda.kernels.jit import kernel
from coawilda.kernels.numeric import ONE, random_unit, rough_log2, wide
from coawilda.kernels.ragged import Lists, room_taken
from coawilda.kernels.simd import load, prefetch, spread, store, vector_of
from coawilda.kernels.structs import struct
from coawilda.kernels.top_k import roughly_best
from coawilda.models.component import Params
from coawilda.signals.base import Signal, log_feature
from coawilda.signals.sums import best_reached
from coawilda.signals.term_index import POSTINGS, SLOTS, TERM, TERMS, WEIGHT_UNIT, TermIndex, hash_of
from coawilda.steps import HISTORY, Outcomes, Query, Selection

_PROFILE_UNIT = 2000  # a whole history on one term must fit 16 bits
_DEPTH, _SHOWN, _DISLIKES = 24, 200, 16  # how much of the user's past a list looks at
# A query reads the latest of a term's items: more in a larger catalogue, where more items share each term.
_FEWEST_READ, _ITEMS_PER_READ = 64, 1000
_CROWDED = 100_000  # items
_CACHED_ITEMS = 100_000  # up to so many, their merits fit the processor's cache
_AHEAD = 24  # rows, to hide the wait for memory
_FEW = 4  # terms that a short title or a list of categories seldom goes past
_PRIOR_CLICKS = 2.0  # a term starts as if it had had this many, as expected
_USER_PRIOR_CLICKS = 0.3
_LEAST_EXPECTED = 0.1
_MEMORY = 200  # expected clicks, after which a term's counts halve so that they can change
_PASSED, _CLICKED, _DISLIKED = range(3)
_EXPECTED, _CLICKS, _LIFT = range(3)
_LIKED_TERMS, _ANSWERED_TERMS, _OUTCOMES = range(3)


@struct
class TermArrays(NamedTuple):
    terms: Array
    postings: Lists
    appeal: Table  # by slot: the clicks expected of items with the term, those they got, and the log of the ratio
    counts: Array  # of `liked_terms`, of `answered_slots`, and of the outcomes ever counted
    # For the prepared query, by slot: the weight in its history, and in what it was shown or disliked.
    liked: Array
    answers: Table
    compared: Array  # all zeros between calls
    liked_terms: Array
    answered_slots: Array
    merits: Floats  # by item; all zeros between calls
    fade: float

    @kernel
    def observe(self, outcomes: Outcomes) -> None:
        terms, appeal, counts = self.terms, self.appeal, self.counts
        for outcome in outcomes:
            counts[_OUTCOMES] += 1
            added: float = np.float64(outcome.expected)
            if outcome.clicks == 0 and added < _LEAST_EXPECTED:  # a fair sample of such slight ones adds up to the same
                if random_unit(counts[_OUTCOMES], wide(outcome.item_row)) * _LEAST_EXPECTED >= added:
                    continue
                added = _LEAST_EXPECTED
            for index in range(TERMS):
                term = terms[outcome.item_row, index]
                if term.weight == 0:
                    break
                slot, share = term.slot, term.weight / WEIGHT_UNIT
                keep = 0.5 if appeal[slot, _EXPECTED] > _MEMORY else 1.0
                expected = keep * appeal[slot, _EXPECTED] + share * added
                clicks = keep * appeal[slot, _CLICKS] + share * outcome.clicks
                lift = rough_log2((clicks + _PRIOR_CLICKS) / (expected + _PRIOR_CLICKS))
                store(appeal, (slot, 0), vector_of(expected, clicks, lift, 0))

    @kernel
    def prepare(self, query: Query) -> None:
        terms, liked, answers = self.terms, self.liked, self.answers
        liked_terms, answered_slots = self.liked_terms, self.answered_slots
        for place in range(self.counts[_LIKED_TERMS]):
            liked[liked_terms[place].slot] = 0
        share, count = _PROFILE_UNIT / WEIGHT_UNIT, 0
        for index in range(min(len(query.history), _DEPTH)):
            row, scale = query.history[index], np.float32(share * min(query.strengths[index], np.float32(3)))
            for place in range(TERMS):
                term = terms[row, place]
                if term.weight == 0:
                    break
                before, weight = liked[term.slot], np.uint16(scale * term.weight)
                liked[term.slot] = before + weight
                liked_terms[count] = term
                count += (before == 0) & (weight > 0)
            share *= self.fade
        self.counts[_LIKED_TERMS] = count

        for place in range(self.counts[_ANSWERED_TERMS]):
            store(answers, (answered_slots[place], 0), spread(0, 4))
        shown, count = min(len(query.shown), _SHOWN), 0
        for index in range(shown + min(len(query.dislikes), _DISLIKES)):
            if index < shown:
                entry = query.shown[len(query.shown) - 1 - index]
                row, column = entry.item_row, _CLICKED if entry.is_clicked else _PASSED
            else:
                row, column = query.dislikes[index - shown], _DISLIKED
            for place in range(TERMS):
                term = terms[row, place]
                if term.weight == 0:
                    break
                answers[term.slot, column] += np.float32(term.weight * (1 / WEIGHT_UNIT**2))
                answered_slots[count] = term.slot
                count += 1
        self.counts[_ANSWERED_TERMS] = count

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        """Of the items listed under the history's weightiest terms, those that are under the most weight."""
        count, merits = self.counts[_LIKED_TERMS], self.merits
        if count == 0:
            return np.empty(0, np.int32)
        weights, places = np.empty(count, np.float32), np.empty(count, np.int32)
        for place in range(count):
            term = self.liked_terms[place]
            weights[place], places[place] = np.float32(self.liked[term.slot]) * term.weight, place
        spans, postings = self.postings.spans, self.postings.values
        depth = POSTINGS if len(selection.mask) else max(_FEWEST_READ, query.item_rows // _ITEMS_PER_READ)
        chosen, liked_terms = roughly_best(weights, places, 4 + width // 3), self.liked_terms
        for place in chosen:  # the lists lie far apart in memory
            span = spans[hash_of(liked_terms[place])]
            for back in range(1, min(span.length, depth), 16):
                prefetch(postings, span.start + span.length - back)
        rows, count = np.empty(len(chosen) * min(depth, POSTINGS), np.int32), 0
        for place in chosen:
            span, weight = spans[hash_of(liked_terms[place])], weights[place]
            end, length = span.start + span.length, min(span.length, depth)
            for back in range(1, length + 1 if query.item_rows > _CACHED_ITEMS else 0):
                prefetch(merits, postings[np.uint64(end - back)].item_row)
            for back in range(1, length + 1):  # newest first, so that they win ties
                rows[np.uint64(count)] = row = np.uint32(postings[np.uint64(end - back)].item_row)
                count += merits[row] == 0
                merits[row] += weight
        rows, found = rows[:count], np.empty(count, np.float32)
        for place in range(count):
            found[place], merits[np.uint32(rows[place])] = merits[np.uint32(rows[place])], 0
        # The more items share each term, the less a match singles one out.
        width = width * max(min(query.item_rows, POSTINGS * _ITEMS_PER_READ), _CROWDED) // _CROWDED
        return best_reached(found, rows, selection, width + min(len(query.history), _DEPTH) + len(query.shown) // 4)

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        terms, count = self.terms, len(candidates)
        is_answered = self.counts[_ANSWERED_TERMS] > 0 or (self.counts[_OUTCOMES] > 0 and room_taken(self.postings) > 0)
        if self.counts[_LIKED_TERMS] == 0 and not is_answered:
            return 0
        _overlaps(self.liked, terms, candidates, out[0])
        for place in range(count):
            out[0, place] = np.sqrt(out[0, place] * np.float32(1 / (_PROFILE_UNIT * WEIGHT_UNIT)))
        if not is_answered:
            return 1

        answers, appeal = self.answers, self.appeal
        sums, shown, clicks = np.empty(4, np.float32), query.shown[-_SHOWN:], 0
        for entry in shown:
            clicks += entry.is_clicked
        rate, prior = np.float32((clicks + 0.5) / (len(shown) + 10)), np.float32(_USER_PRIOR_CLICKS)
        for place in range(count):
            row, overlaps, lift = np.uint32(candidates[place]), spread(0, 4), np.float32(0)
            for index in range(TERMS):
                term = terms[row, index]
                if term.weight == 0:
                    break
                overlaps += load(answers, (term.slot, 0), 4) * term.weight
                lift += appeal[term.slot, _LIFT] * np.float32(term.weight)
            store(sums, 0, overlaps)
            out[1, place], out[2, place], out[3, place] = sums[_DISLIKED], sums[_CLICKED], sums[_PASSED]
            out[5, place] = lift * np.float32(0.5 / WEIGHT_UNIT)
        for place in range(count):
            clicked, passed = out[2, place], out[3, place]
            out[1, place] = np.sqrt(out[1, place])
            out[2, place] = np.sqrt(clicked)
            out[3, place] = log_feature(4 * passed)
            out[4, place] = rough_log2((clicked + prior) / ((clicked + passed) * rate + prior)) * np.float32(0.7)
        return 6

    @kernel
    def likeness(self, rows: Rows, others: Rows) -> Table:
        alike, weights = np.empty((len(rows), len(others)), np.float32), self.compared
        for line in range(len(rows)):
            for index in range(TERMS - 1, -1, -1):
                weights[self.terms[rows[line], index].slot] = self.terms[rows[line], index].weight
            _overlaps(weights, self.terms, others, alike[line])
            for place in range(len(others)):
                alike[line, place] = min(alike[line, place] * np.float32(1 / WEIGHT_UNIT**2), ONE)
            for index in range(TERMS):
                weights[self.terms[rows[line], index].slot] = 0
        return alike


@kernel
def _overlaps(weights: Array, terms: Array, rows: Rows, out: Floats) -> None:
    """The product of each row's vector with the `weights`, which are by slot."""
    words = terms.view(np.uint32).ravel()  # a term's slot is its low half, and its weight its top byte
    for place in range(len(rows)):
        prefetch(words, wide(rows[np.uint64(min(place + _AHEAD, len(rows) - 1))]) * TERMS)
        first, overlap = np.uint64(np.uint32(rows[place])) * np.uint64(TERMS), 0
        for start in range(0, TERMS, _FEW):
            if words[first + np.uint64(start)] == 0:
                break
            for index in range(_FEW):
                word = wide(words[first + np.uint64(start + index)])
                overlap += wide(weights[word & 0xFFFF]) * (word >> 24)
        out[place] = overlap


class TextSimilarity(Signal):
    """Compares items by the words of their titles and texts."""

    priors: ClassVar = {
        "liked items": 2.0,
        "disliked items": -3.0,
        "clicked items": 0.0,
        "items passed over": 0.0,
        "the user's clicks over those expected": 0.3,
        "all clicks over those expected": 0.3,
    }
    monotone = ("liked items", "disliked items")
    per_item = saved = ("terms",)
    uses_text = True

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.terms = np.zeros((0, TERMS), TERM)  # strongest first
        self._index, self._merits = TermIndex(), np.zeros(0, np.float32)
        self._appeal, self._counts = np.zeros((SLOTS, 4), np.float32), np.zeros(3, np.int64)
        self._scratch: tuple[Array, Array, Array, Array, Array] = (
            np.zeros(SLOTS, np.uint16),
            np.zeros((SLOTS, 4), np.float32),
            np.zeros(SLOTS, np.uint16),
            np.zeros(HISTORY * TERMS, TERM),
            np.zeros((_SHOWN + _DISLIKES) * TERMS, np.uint16),
        )

    def arrays(self) -> TermArrays:
        learned = self.terms, self._index.postings.lists, self._appeal, self._counts
        return TermArrays(*learned, *self._scratch, self._merits, self._params.text_fade)

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._merits = grown_scratch(self._merits, items)

    def set_terms(self, item_row: int, terms: Sequence[str]) -> None:
        self._index.add(item_row, self._own(terms), self.terms[item_row])

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self._index.postings.remove_items(gone)

    def state(self, users: int, items: int) -> State:
        slots = np.flatnonzero(self._appeal.any(axis=1))  # so that a small catalogue has a small snapshot
        appeal = {"slots": slots, "values": self._appeal[slots], "outcomes": self._counts.item(_OUTCOMES)}
        return super().state(users, items) | {"index": self._index.state(), "appeal": appeal}

    def restore(self, state: State) -> None:
        self._index.restore(state.pop("index"))
        appeal = state.pop("appeal")
        self._appeal[appeal["slots"]], self._counts[_OUTCOMES] = appeal["values"], appeal["outcomes"]
        super().restore(state)

    def _own(self, terms: Sequence[str]) -> list[str]:
        return [term for term in terms if term[0] != "#"]


class CategorySimilarity(TextSimilarity):
    """The same for categories, which would be lost among the words of a long text."""

    priors: ClassVar = dict(zip(TextSimilarity.priors, (0.7, -1.5, 0.0, 0.0, 0.5, 0.3), strict=True))

    def _own(self, terms: Sequence[str]) -> list[str]:
        return [term for term in terms if term[0] == "#"]
