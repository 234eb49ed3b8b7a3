"""Pages of the catalogue and of the users. A cursor is the row to go on from."""

import numpy as np

from coawilda.data.catalogue import HIDDEN, LIVE
from coawilda.data.facts import Facts
from coawilda.errors import InputError
from coawilda.events import Item
from coawilda.kernels.arrays import Array
from coawilda.pipeline.rules import NO_RULES

_ROWS_AT_ONCE = 16_384


def page_of_items(facts: Facts, length: int, cursor: str | None, given_filter: object) -> tuple[list[Item], str | None]:
    first, rows = _first_row(length, cursor), list[int]()
    node = NO_RULES.with_options({"filter": given_filter}, facts.index.table).filter
    passing = facts.index.mask(node, facts.item_rows, facts.now)
    for start in range(first, facts.item_rows, _ROWS_AT_ONCE):
        span = slice(start, min(start + _ROWS_AT_ONCE, facts.item_rows))
        found = np.flatnonzero(_are_members(facts, span) & passing[span])
        rows += (start + found[: length + 1 - len(rows)]).tolist()
        if len(rows) > length:
            break
    return list(map(facts.catalogue.description, rows[:length])), str(rows[-1]) if len(rows) > length else None


def page_of_users(facts: Facts, length: int, cursor: str | None) -> tuple[list[str], str | None]:
    names, row, page = facts.users.ids.names, _first_row(length, cursor), list[str]()
    while row < len(names) and len(page) < length:
        wanted = names[row : row + length - len(page)]
        page, row = page + [name for name in wanted if name], row + len(wanted)
    return page, str(row) if row < len(names) else None


def _are_members(facts: Facts, span: slice) -> Array:
    """Once any item has been posted, those known only from interactions are not part of the catalogue."""
    table = facts.catalogue.table[span]
    is_there: Array = (table["status"] == LIVE) | (table["status"] == HIDDEN)
    return is_there & table["is_posted"] if facts.has_catalogue else is_there


def _first_row(length: int, cursor: str | None) -> int:
    if length < 1:
        raise InputError(f"n must be at least 1, not {length}")
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 12):
        raise InputError("cursor: not one that a page gave")
    return int(cursor or 0)
