"""CSV and its relatives: finds the header and the separator, and accounts for every row."""

import csv
import glob
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from coawilda.data.messages import rows_with, shown
from coawilda.datasets.columns import INTERACTIONS, ITEMS, Fields, plain_name
from coawilda.datasets.database import Database, literal
from coawilda.datasets.table import Table
from coawilda.errors import InputError

MAX_ROW_BYTES = 16_000_000
# Ends the file that DuckDB reads. After a quote that is never closed it drops every row, this one too, without a word.
END_MARK = "\x04coawilda\x04"

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", "::": "double colons"}
_TOO_MANY = "more fields than columns"
_REJECTIONS = {"TOO MANY COLUMNS": _TOO_MANY, "UNQUOTED VALUE": "a stray quote"}


class Dialect(NamedTuple):
    name: str
    separator: str
    columns: Sequence[str]
    first_row: int = 0  # lines above the data
    escapes: Sequence[str] = ("",)  # the ways to write a quote in a quoted field; the empty one is no quoting


def find_dialect(lines: Sequence[str], chosen: Fields) -> Dialect:
    """The header is the line that has the most known names, or else the first.

    DuckDB's own sniffer goes by the shape of the rows, so it passes over ragged or badly quoted ones in silence.
    """

    def merit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        cells = _cells(lines[candidate[0]], candidate[1])
        known = len(names.intersection(map(plain_name, cells)))
        return known, known > 0 or candidate[0] == filled[0], sum(map(bool, cells))

    usual = " ".join([*ITEMS.values(), *INTERACTIONS.values()]).split()
    names = {plain_name(name) for name in chain(usual, *chosen.values()) if not name.isdecimal()}
    filled = [number for number, line in enumerate(lines) if line.strip()]
    spaced = sum(" " in line.strip() and not any(mark in line for mark in _SEPARATORS) for line in lines)
    separators = {" ": "spaces"} if spaced > 0.9 * len(filled) else _SEPARATORS
    number, separator = max(((number, separator) for number in filled for separator in separators), key=merit)
    name, columns = f"text separated by {separators[separator]}", _cells(lines[number], separator)
    # Many writers of tab-separated files never quote, and leave the quotes in a title as they are.
    escapes = ('"', "" if separator == "\t" and not lines[number].startswith('"') else "\\")
    by_number = any(name.isdecimal() for name in chain(*chosen.values()))
    if by_number and merit((number, separator))[0] < 2:
        return Dialect(f"{name}, no header", separator, [str(n + 1) for n in range(len(columns))], 0, escapes)
    return Dialect(f"{name}, header on line {number + 1}" if number else name, separator, columns, number + 1, escapes)


def load_delimited(database: Database, path: Path, dialect: Dialect) -> Table:
    """Reads a file of data rows that ends with `END_MARK`, with the quoting that leaves the most rows whole."""
    tables, errors = [], []
    for escape in dialect.escapes:
        try:
            tables.append(table := _scan(database, path, dialect, escape))
        except InputError as error:
            errors.append(error)
            continue
        may_hide_rows = "" in dialect.escapes and database.count(f"{table.source} WHERE chr(10) IN concat(*COLUMNS(*))")
        if not table.skipped and not may_hide_rows:
            break
    if not tables:
        raise errors[0]
    return max(tables, key=lambda t: database.row(f"SELECT coalesce(sum(whole), 0) - 2 * count(fault) FROM {t.source}"))


def _scan(database: Database, path: Path, dialect: Dialect, escape: str) -> Table:
    width, rejects = len(dialect.columns), database.new_name()
    is_remark = f"c1 IS NULL AND {width} > 1 AND trimmed(c0) NOTNULL"  # such as `(3 rows affected)`
    # A spare column takes whatever follows a trailing separator. Only the cells that a short row lacks are NULL.
    # Cells are trimmed here, once: a macro is expanded again wherever its result is used.
    source = database.store(
        f"""SELECT trimmed(COLUMNS(*)), (c{width - 1} NOTNULL)::INT AS whole,
            CASE WHEN trimmed(c{width}) NOTNULL THEN '{_TOO_MANY}' WHEN {is_remark} THEN 'no separator' END AS fault
        FROM read_csv({literal(glob.escape(str(path)))}, auto_detect = false, header = false,
            columns = { ({f"c{number}": "VARCHAR" for number in range(width + 1)}) }, nullstr = chr(3),
            delim = {literal(dialect.separator)}, quote = {literal(escape and '"')}, escape = {literal(escape)},
            new_line = '\\n', null_padding = true, parallel = false, max_line_size = {MAX_ROW_BYTES},
            buffer_size = {2 * MAX_ROW_BYTES}, rejects_table = '{rejects}', rejects_scan = '{rejects}_scan')"""
    )
    errors = database.run(
        f"""SELECT error_type::VARCHAR, count(DISTINCT line), arg_min(csv_line, line),
            arg_min(csv_line, line) FILTER (contains(trim(csv_line, chr(10)), chr(10)))
        FROM {rejects} GROUP BY ALL ORDER BY ALL"""
    )
    for kind, _, line, several_lines in errors:
        if kind == "UNQUOTED VALUE" and several_lines:  # nobody can say how many rows it swallowed
            raise InputError(f"a quote is not closed in the row that starts {shown(several_lines.strip())}")
        if kind not in _REJECTIONS:
            raise InputError(f"the row that starts {shown(line)} is longer than {MAX_ROW_BYTES // 10**6} MB")
    if database.row(f"DELETE FROM {source} WHERE c0 = {literal(END_MARK)}") == (0,):
        raise InputError(f"a quote is opened in about row {database.count(source):,} and never closed")
    columns = {name: f"c{dialect.columns.index(name)}" for name in dialect.columns if name}
    skipped = [rows_with(count, _REJECTIONS[kind], shown(line.strip())) for kind, count, line, _ in errors]
    return Table(database, dialect.name, source, columns, "fault", skipped, typed=False)


def _cells(line: str, separator: str) -> list[str]:
    line = line[:100_000].strip(" \n").replace("::", "\x1f")  # the csv module takes one character
    cells = next(csv.reader([line], delimiter=separator.replace("::", "\x1f"), skipinitialspace=True), [])
    return [cell.strip() for cell in cells]
