"""One growable list per row, all in one array."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coawilda.kernels.arrays import Array, Rows, State, Streamed, grown, record_type
from coawilda.kernels.jit import background, inline, kernel

_SPAN = record_type([("start", np.int64), ("length", np.int32), ("room", np.int32)])
_ROWS_PER_PIECE = 4096


class Lists(NamedTuple):
    """What kernels see of a `Ragged`."""

    spans: Array
    values: Array
    usage: Array  # the end of the used part of `values`, and how much of that part is abandoned


class Ragged:
    """A list that outgrows its place moves to the end, and the gaps are closed when they pile up.

    Kernels cannot enlarge the array, so call `make_room` before one that adds to lists.
    """

    def __init__(self, dtype: DTypeLike) -> None:
        self.lists = Lists(np.zeros(0, _SPAN), np.zeros(0, dtype), np.zeros(2, np.int64))

    def __getitem__(self, row: int) -> Array:
        """A view that holds until the next `make_room`."""
        start, length, _ = self.lists.spans.item(row)
        return self.lists.values[start : start + length]

    def reserve(self, rows: int) -> None:
        self.lists = self.lists._replace(spans=grown(self.lists.spans, rows))

    def make_room(self, extra: int) -> None:
        end = self.lists.usage.item(0)
        if _has_many_gaps(self.lists.usage):
            _close_gaps(
                self.lists.spans, self.lists.usage, _as_words(self.lists.values), np.argsort(self.lists.spans["start"])
            )
        if end + extra > len(self.lists.values):
            self.lists = self.lists._replace(values=grown(self.lists.values[:end], 2 * (end + extra)))

    def assign(self, row: int, values: Array) -> None:
        self.make_room(len(values))
        self.clear(np.array([row], np.int32))
        start = int(self.lists.usage[0])
        self.lists.usage[0] += len(values)
        self.lists.spans[row] = (start, len(values), len(values))
        self[row][:] = values

    def clear(self, rows: Rows) -> None:
        self.lists.usage[1] += self.lists.spans["room"][rows].sum()
        self.lists.spans[rows] = 0

    def remove_items(self, gone: Array) -> None:
        """Drop every value whose first field, its `item_row`, is marked in `gone`."""
        _remove_items(self.lists.spans, _as_words(self.lists.values), gone)

    def state(self, rows: int) -> State:
        """Lengths and values only, so neither the layout nor anything cleared is saved."""
        lengths = self.lengths(rows)
        return {"lengths": lengths, "values": Streamed(self.lists.values.dtype, int(lengths.sum()), self.pieces(rows))}

    def lengths(self, rows: int) -> Rows:
        return self.lists.spans["length"][:rows].copy()

    def pieces(self, rows: int) -> Iterator[Array]:
        """The values of the first `rows` lists, in order."""
        for first in range(0, rows, _ROWS_PER_PIECE):
            spans = self.lists.spans[first : min(first + _ROWS_PER_PIECE, rows)]
            piece = np.empty(spans["length"].sum(), self.lists.values.dtype)
            _pack(spans, _as_words(self.lists.values), _as_words(piece))
            yield piece

    def restore(self, state: State) -> None:
        lengths, values = state["lengths"], state["values"]
        spans = np.zeros(len(lengths), _SPAN)
        spans["length"] = spans["room"] = lengths
        spans["start"] = np.cumsum(lengths, dtype=np.int64) - lengths
        self.lists = Lists(spans, values.view(self.lists.values.dtype), np.array([len(values), 0], np.int64))
        self.make_room(1)  # now, rather than at the first write, when the copy would stall reads


def warm_up_lists() -> None:
    """Compile the kernels that would otherwise first run in the middle of serving."""
    empty = _as_words(Ragged(np.int32).lists.values)
    _close_gaps(np.zeros(0, _SPAN), np.zeros(2, np.int64), empty, np.zeros(0, np.int64))
    _pack(np.zeros(0, _SPAN), empty, empty)


def _as_words(values: Array) -> Array:
    """Records as lines of 32-bit words, so that one compiled copy of a kernel serves every kind. Their size must suit."""
    return values.view(np.int32).reshape(-1, values.itemsize // 4)


@inline
def values_of(lists: Lists, row: int) -> Array:
    span = lists.spans[row]
    return lists.values[span.start : span.start + span.length]


@inline
def lacks_room(lists: Lists, extra: int) -> bool:
    """Whether `make_room` has anything to do."""
    return bool(lists.usage[0] + extra > len(lists.values)) or _has_many_gaps(lists.usage)


@inline
def _has_many_gaps(usage: Array) -> bool:
    return bool(usage[1] > usage[0] // 8 + 65536)


@inline
def room_taken(lists: Lists) -> int:
    """The room that all lists have, together."""
    return int(lists.usage[0] - lists.usage[1])


@inline
def move_to_end(lists: Lists, row: int, room: int) -> None:
    """Give a list a new place, whose contents are undefined. Its old values stay readable until `make_room`."""
    span = lists.spans[row]
    lists.usage[1] += span.room
    span.start, span.room = lists.usage[0], room
    lists.usage[0] += room


@inline
def drop_oldest(lists: Lists, row: int, kept: int) -> None:
    span = lists.spans[row]
    surplus = max(0, span.length - kept)
    span.start += surplus
    span.length -= surplus
    span.room -= surplus
    lists.usage[1] += surplus


@inline
def push(lists: Lists, row: int, limit: int) -> int:
    """Lengthen a list by one, dropping its oldest values past `limit`. Returns the new place in `lists.values`.

    Takes up to `2 * limit + 4` of the room that was made.
    """
    drop_oldest(lists, row, limit - 1)
    span = lists.spans[row]
    if span.length == span.room:
        old_start = span.start
        move_to_end(lists, row, span.length + span.length // 4 + 3)
        for place in range(span.length):
            lists.values[span.start + place] = lists.values[old_start + place]
    span.length += 1
    return int(span.start + span.length - 1)


@inline
def remove_item(lists: Lists, row: int, item_row: int) -> None:
    span, kept = lists.spans[row], 0
    for place in range(span.start, span.start + span.length):
        lists.values[span.start + kept] = lists.values[place]
        kept += lists.values[place].item_row != item_row
    span.length = kept


@kernel
def _close_gaps(spans: Array, usage: Array, words: Array, rows_by_start: Array) -> None:
    end = 0
    for row in rows_by_start:
        span = spans[row]
        _copy(words, span.start, words, end, span.length)
        span.start = end
        end += span.room
    usage[0], usage[1] = end, 0


@background
def _pack(spans: Array, words: Array, packed: Array) -> None:
    end = 0
    for span in spans:
        _copy(words, span.start, packed, end, span.length)
        end += span.length


@kernel
def _remove_items(spans: Array, words: Array, gone: Array) -> None:
    for span in spans:
        kept = 0
        for place in range(span.start, span.start + span.length):
            if not gone[words[place, 0]]:
                _copy(words, place, words, span.start + kept, 1)
                kept += 1
        span.length = kept


@inline
def _copy(source: Array, start: int, target: Array, to: int, count: int) -> None:
    for line in range(count):
        for word in range(source.shape[1]):
            target[np.uint64(to + line), word] = source[np.uint64(start + line), word]
