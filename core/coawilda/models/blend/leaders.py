"""The items with the highest keys, kept in order as keys rise."""

import numpy as np

from coawilda.arrays import Array, Rows
from coawilda.jit import kernel
from coawilda.numeric import copy_rows

LEADERS = 1024

# Best first; of equal keys, the latest.
BOARD = np.dtype([("keys", np.float64, (LEADERS,)), ("rows", np.int32, (LEADERS,)), ("length", np.int64)])


@kernel
def promote(boards: Array, index: int, row: int, old_key: float, key: float) -> None:
    board = boards[index]
    keys, rows, length = board.keys, board.rows, board.length
    place, beyond = 0, length
    while place < beyond:
        middle = (place + beyond) // 2
        if keys[middle] > old_key:
            place = middle + 1
        else:
            beyond = middle
    while place < length and keys[place] == old_key and rows[place] != row:
        place += 1

    if place == length or rows[place] != row:
        if length == LEADERS and key < keys[length - 1]:
            return
        board.length = min(length + 1, LEADERS)
        place = board.length - 1
    while place > 0 and keys[place - 1] <= key:
        keys[place], rows[place] = keys[place - 1], rows[place - 1]
        place -= 1
    while place + 1 < board.length and keys[place + 1] > key:  # keys fall only when dates are corrected
        keys[place], rows[place] = keys[place + 1], rows[place + 1]
        place += 1
    keys[place], rows[place] = key, row


@kernel
def leaders_of(boards: Array, depth: int) -> Rows:
    """The first `depth` of each board."""
    rows, count = np.empty(len(boards) * min(depth, LEADERS), np.int32), 0
    for board in boards:
        count += copy_rows(board.rows[: min(depth, board.length)], rows[count:])
    return rows[:count]


def drop(boards: Array, gone: Array) -> None:
    for board in boards:
        kept = np.flatnonzero(~gone[board["rows"][: board["length"]]])
        for column in (board["keys"], board["rows"]):
            column[: len(kept)] = column[kept]
            column[len(kept) :] = 0
        board["length"] = len(kept)
