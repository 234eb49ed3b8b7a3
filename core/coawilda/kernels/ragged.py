"""One growable list per row, all in one array."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from coawilda.kernels.arrays import Array, Rows, State, Streamed, grown, record_type
from coawilda.kernels.jit import background, inline, kernel
from coawilda.pauses import may_pause

_SPAN = record_type([("start", np.int64), ("length", np.int32), ("room", np.int32)])
_ROWS_PER_PIECE = 4096

# The places in `Lists.usage`.
_END = 0  # of the part of `values` that is in use
_ABANDONED = 1  # how much of that part belongs to no list
_READ = 2  # a compaction under way has dealt with the lists that started before this,
_WRITTEN = 3  # and has packed them up to here
_NEXT_WINDOW = 4  # it goes on once the end has reached this

_THRIFTY_FROM = 1 << 23  # values; past this, lists get half the spare room, and so move twice as often
_STRETCH = 16
_SWEPT_VALUES, _SWEPT_ROWS = _STRETCH << 14, 1 << 12  # between two chances to pause
_WINDOW = 400_000  # values that are compacted at a time
_SLACK = (
    16  # compaction starts when one value in this many is abandoned, and is done before half as many more are added
)


class Lists(NamedTuple):
    """What kernels see of a `Ragged`."""

    spans: Array
    values: Array
    usage: Array  # starts with the end of the used part of `values`


class Ragged:
    """A list that outgrows its place moves to the end, and the gaps are closed when they pile up.

    Kernels cannot enlarge the array, so call `make_room` before one that adds to lists.
    """

    def __init__(self, dtype: DTypeLike) -> None:
        self.lists = Lists(np.zeros(0, _SPAN), np.zeros(0, dtype), _usage(0))

    def __getitem__(self, row: int) -> Array:
        """A view that holds until the next `make_room`."""
        start, length, _ = self.lists.spans.item(row)
        return self.lists.values[start : start + length]

    def reserve(self, rows: int) -> None:
        self.lists = self.lists._replace(spans=grown(self.lists.spans, rows))

    def make_room(self, extra: int) -> bool:
        """Lists may move. Returns whether the array was replaced."""
        if _is_compaction_due(self.lists.usage):
            self._compact_a_window()
        needed = self.lists.usage.item(_END) + extra
        if is_short := needed > len(self.lists.values):
            self.lists = self.lists._replace(values=grown(self.lists.values, needed))
        return bool(is_short)

    def _compact_a_window(self) -> None:
        """Close the gaps among the next stretch of values. Closing them all at once would hold up every request."""
        spans, values, usage = self.lists
        first = usage.item(_READ)
        rows = np.empty(min(len(spans), _WINDOW), np.int32)
        rows = rows[: _find_rows(spans, first, first + _WINDOW, rows)]
        _close_gaps(spans, usage, _as_words(values), rows[np.argsort(spans["start"][rows])])

    def assign(self, row: int, values: Array) -> None:
        self.make_room(len(values))
        self.clear(np.array([row], np.int32))
        start = int(self.lists.usage[_END])
        self.lists.usage[_END] += len(values)
        self.lists.spans[row] = (start, len(values), len(values))
        self[row][:] = values

    def clear(self, rows: Rows) -> None:
        self.lists.usage[_ABANDONED] += self.lists.spans["room"][rows].sum()
        self.lists.spans[rows] = 0

    def remove_items(self, gone: Array) -> None:
        """Drop every value whose first field, its `item_row`, is marked in `gone`."""
        spans, words = self.lists.spans, self._words_in_use()
        # Lists lie in no order, and most lose nothing. So one quick pass first marks the stretches that lose a value.
        is_hit = np.zeros(len(words) // _STRETCH + 1, np.bool_)
        for first in _starts(len(words), _SWEPT_VALUES):
            _mark_hits(words[first : first + _SWEPT_VALUES], gone, is_hit[first // _STRETCH :])
        for first in _starts(len(spans), _SWEPT_ROWS):
            _remove_items(spans[first : first + _SWEPT_ROWS], words, gone, is_hit)

    def blank_items(self, gone: Array) -> None:
        """Likewise, but set those values to zero where they stand."""
        words = self._words_in_use()
        for first in _starts(len(words), _SWEPT_VALUES):
            _blank_items(words[first : first + _SWEPT_VALUES], gone)

    def _words_in_use(self) -> Array:
        return _as_words(self.lists.values[: self.lists.usage[_END]])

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
        spans = grown(np.zeros(0, _SPAN), len(lengths))  # so that it can grow in place
        spans["length"] = spans["room"] = lengths
        spans["start"] = np.cumsum(lengths, dtype=np.int64) - lengths
        self.lists = Lists(spans, values.view(self.lists.values.dtype), _usage(len(values)))
        self.make_room(1)  # now, rather than at the first write, when the copy would stall reads


def warm_up_lists() -> None:
    """Compile the kernels that would otherwise first run in the middle of serving."""
    lists, nothing = Ragged(np.int32), np.zeros(1, np.bool_)
    lists.reserve(1)
    lists.assign(0, np.zeros(1, np.int32))
    lists._compact_a_window()
    lists.remove_items(nothing)
    lists.blank_items(nothing)
    _pack(lists.lists.spans, lists._words_in_use(), lists._words_in_use())


def _starts(length: int, step: int) -> Iterator[int]:
    for first in range(0, length, step):
        may_pause()
        yield first


def _usage(end: int) -> Array:
    return np.array([end, 0, 0, 0, 0], np.int64)


def _as_words(values: Array) -> Array:
    """Records as lines of 32-bit words, so that one compiled kernel serves all whose size is a multiple of 4."""
    return values.view(np.int32).reshape(-1, values.itemsize // 4)


@inline
def values_of(lists: Lists, row: int) -> Array:
    span = lists.spans[row]
    return lists.values[span.start : span.start + span.length]


@inline
def lacks_room(lists: Lists, extra: int) -> bool:
    """Whether `make_room` has anything to do."""
    return bool(lists.usage[_END] + extra > len(lists.values)) or _is_compaction_due(lists.usage)


@inline
def _is_compaction_due(usage: Array) -> bool:
    return bool(usage[_END] >= usage[_NEXT_WINDOW] and usage[_ABANDONED] > usage[_END] // _SLACK + 65536)


@inline
def room_taken(lists: Lists) -> int:
    """The room that all lists have, together."""
    return int(lists.usage[_END] - lists.usage[_ABANDONED])


@inline
def move_to_end(lists: Lists, row: int, room: int) -> None:
    """Give a list a new place, whose contents are undefined. Its old values stay readable until `make_room`."""
    span = lists.spans[row]
    lists.usage[_ABANDONED] += span.room
    span.start, span.room = lists.usage[_END], room
    lists.usage[_END] += room


@inline
def drop_oldest(lists: Lists, row: int, kept: int) -> None:
    span = lists.spans[row]
    surplus = max(0, span.length - kept)
    span.start += surplus
    span.length -= surplus
    span.room -= surplus
    lists.usage[_ABANDONED] += surplus


@inline
def push(lists: Lists, row: int, limit: int) -> int:
    """Lengthen a list by one, dropping its oldest values past `limit`. Returns the new place in `lists.values`.

    Takes up to `2 * limit + 4` of the room that was made.
    """
    drop_oldest(lists, row, limit - 1)
    ensure_room(lists, row, 1)
    span = lists.spans[row]
    span.length += 1
    return int(span.start + span.length - 1)


@inline
def ensure_room(lists: Lists, row: int, count: int) -> None:
    """Move a list, unless it can grow by `count` where it is."""
    span = lists.spans[row]
    if span.length + count > span.room:
        old_start = span.start
        spare = span.length // 4 + 2 if lists.usage[_END] < _THRIFTY_FROM else span.length // 8 + 1
        move_to_end(lists, row, span.length + count + spare)
        for place in range(span.length):
            lists.values[span.start + place] = lists.values[old_start + place]


@inline
def remove_item(lists: Lists, row: int, item_row: int) -> None:
    span, kept = lists.spans[row], 0
    for place in range(span.start, span.start + span.length):
        lists.values[span.start + kept] = lists.values[place]
        kept += lists.values[place].item_row != item_row
    span.length = kept


@kernel
def _find_rows(spans: Array, first: int, beyond: int, rows: Rows) -> int:
    """Fill `rows` with the lists that start from `first` to before `beyond`, and return their number."""
    count = 0
    for row in range(len(spans)):
        if first <= spans[row].start < beyond and spans[row].room > 0:
            rows[count] = row
            count += 1
    return count


@kernel
def _close_gaps(spans: Array, usage: Array, words: Array, rows_by_start: Rows) -> None:
    read, written = usage[_READ] + _WINDOW, usage[_WRITTEN]
    for row in rows_by_start:
        span = spans[row]
        _copy(words, span.start, words, written, span.length)
        read = max(read, span.start + span.room)
        span.start = written
        written += span.room
    if read >= usage[_END]:
        usage[_ABANDONED] -= usage[_END] - written
        usage[_END], read, written = written, 0, 0
    usage[_READ], usage[_WRITTEN], usage[_NEXT_WINDOW] = read, written, usage[_END] + _WINDOW // (2 * _SLACK)


@background
def _pack(spans: Array, words: Array, packed: Array) -> None:
    end = 0
    for span in spans:
        _copy(words, span.start, packed, end, span.length)
        end += span.length


@kernel
def _mark_hits(words: Array, gone: Array, is_hit: Array) -> None:
    for place in range(len(words)):
        item_row = np.uint32(words[place, 0])
        if item_row < len(gone) and gone[item_row]:  # a gap may hold anything
            is_hit[place // _STRETCH] = True


@kernel
def _remove_items(spans: Array, words: Array, gone: Array, is_hit: Array) -> None:
    for span in spans:
        is_touched = False
        for stretch in range(span.start // _STRETCH, (span.start + span.length + _STRETCH - 1) // _STRETCH):
            is_touched |= span.length > 0 and is_hit[stretch]
        if is_touched:
            kept = 0
            for place in range(span.start, span.start + span.length):
                if not gone[words[place, 0]]:
                    _copy(words, place, words, span.start + kept, 1)
                    kept += 1
            span.length = kept


@kernel
def _blank_items(words: Array, gone: Array) -> None:
    for place in range(len(words)):
        item_row = np.uint32(words[place, 0])
        if item_row < len(gone) and gone[item_row]:
            for word in range(words.shape[1]):
                words[place, word] = 0


@inline
def _copy(source: Array, start: int, target: Array, to: int, count: int) -> None:
    for line in range(count):
        for word in range(source.shape[1]):
            target[np.uint64(to + line), word] = source[np.uint64(start + line), word]
