"""The items with the highest keys, kept in order as keys rise."""

import numpy as np

from coawilda.kernels.arrays import Array, Doubles, Record, Rows, record_type
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import shift_on

LEADERS = 2048

# Best first; of equal keys, the latest.
BOARD = record_type([("keys", np.float64, (LEADERS,)), ("rows", np.int32, (LEADERS,)), ("length", np.int64)])


@kernel
def promote(boards: Array, index: int, row: int, old_key: float, key: float) -> None:
    """Move a row to where its new key belongs, which may be on the board or off it."""
    board = boards[index]
    keys, rows, length = board.keys, board.rows, board.length
    if length == LEADERS and max(old_key, key) < keys[length - 1]:
        return
    place = _count_above(keys, length, old_key)
    while place < length and keys[place] == old_key and rows[place] != row:
        place += 1

    if place == length or rows[place] != row:
        if length == LEADERS and key < keys[length - 1]:
            return
        board.length = min(length + 1, LEADERS)
        place = board.length - 1
    target = _count_above(keys, place, key)
    shift_on(keys[target : place + 1])
    shift_on(rows[target : place + 1])
    place = target
    while place + 1 < board.length and keys[place + 1] > key:
        keys[place], rows[place] = keys[place + 1], rows[place + 1]
        place += 1
    keys[place], rows[place] = key, row


@inline
def _count_above(keys: Doubles, count: int, key: float) -> int:
    """How many of the first `count` are higher than `key`."""
    first = 0
    while count > 0:
        half = count // 2
        first += (count - half) * (keys[np.uint64(first + half)] > key)  # a branch here would be a coin toss
        count = half
    return first


@kernel
def leaders_of(boards: Array, depth: int, mask: Array) -> Rows:
    """The first `depth` of each board that are set in `mask`, unless that is empty."""
    rows, count = np.empty(len(boards) * min(depth, LEADERS) + 1, np.int32), 0
    for board in boards:
        end = count + depth
        for place in range(board.length):
            rows[count] = board.rows[place]
            count += len(mask) == 0 or mask[np.uint32(board.rows[place])]
            if count == end:
                break
    return rows[:count]


def fill(board: Record, keys: Doubles) -> None:
    """Start a board afresh from every row's key, where 0 stands for none."""
    rows = np.flatnonzero(keys)
    if len(rows) > LEADERS:
        rows = rows[np.argpartition(keys[rows], -LEADERS)[-LEADERS:]]
    rows = rows[np.argsort(-keys[rows])]
    board["keys"][: len(rows)], board["rows"][: len(rows)], board["length"] = keys[rows], rows, len(rows)


def drop(boards: Array, gone: Array) -> None:
    for board in boards:
        kept = np.flatnonzero(~gone[board["rows"][: board["length"]]])
        for column in (board["keys"], board["rows"]):
            column[: len(kept)] = column[kept]
            column[len(kept) :] = 0
        board["length"] = len(kept)
