"""CSV and its relatives: finds the header and the separator, and accounts for every row."""

import csv
import glob
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from coawilda.datasets.columns import Columns, Kind
from coawilda.datasets.database import Database, literal
from coawilda.datasets.files import Layout
from coawilda.datasets.table import Column, Skipped, Table, counted, shown
from coawilda.errors import InputError

MAX_ROW_BYTES = 16_000_000
# Ends the file that DuckDB reads. After a quote that is never closed it drops every row, this one too, without a word.
END_MARK = "\x04coawilda\x04"

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", "::": "double colons"}
_LONGEST_HEADER = 100_000

# A quote character, and what escapes it inside a field.
_DOUBLED, _BACKSLASHED, _UNQUOTED = ('"', '"'), ('"', "\\"), ("", "")
_TOO_MANY = "more fields than columns"
_REJECTIONS = {"TOO MANY COLUMNS": _TOO_MANY, "UNQUOTED VALUE": "a stray quote"}


@dataclass(frozen=True)
class Dialect:
    name: str
    separator: str
    columns: Sequence[str]
    first_row: int  # lines above the data
    quotings: Sequence[tuple[str, str]]  # the first that fits the whole file is used
    category_flags: Sequence[str] = ()

    @classmethod
    def of(cls, layout: Layout) -> Self:
        return cls(layout.name, layout.separator, layout.columns, 0, [_UNQUOTED], layout.category_flags)


def find_dialect(lines: Sequence[str], kind: Kind, matcher: Columns) -> Dialect:
    """The header is the line, split at the separator, that has the most known names; failing that, the most cells."""

    def merit(candidate: tuple[int, str]) -> tuple[int, int]:
        cells = _cells(lines[candidate[0]], candidate[1])
        return len(matcher.match(kind, [cell for cell in cells if not cell.isdecimal()])), sum(map(bool, cells))

    header = max(((number, separator) for number in range(len(lines)) for separator in _SEPARATORS), key=merit)
    known_names, _ = merit(header)
    if not known_names:
        first = next(number for number, line in enumerate(lines) if line.strip())
        widest = max(((first, separator) for separator in _SEPARATORS), key=merit)
        header = widest if merit(widest)[1] > 1 else header
    number, separator = header
    columns = _cells(lines[number], separator)
    name = f"text separated by {_SEPARATORS[separator]}"
    # Many writers of tab-separated files never quote, and leave the quotes in a title as they are.
    quotings = [_DOUBLED, _UNQUOTED if separator == "\t" and '"' not in lines[number] else _BACKSLASHED]
    if matcher.by_number and known_names < 2:
        return Dialect(f"{name}, no header", separator, [str(n + 1) for n in range(len(columns))], 0, quotings)
    return Dialect(f"{name}, header on line {number + 1}" if number else name, separator, columns, number + 1, quotings)


def load_delimited(database: Database, path: Path, dialect: Dialect) -> Table:
    """Reads a file of data rows that ends with `END_MARK`."""
    width = len(dialect.columns) + len(dialect.category_flags)
    source, rejected = _scan_best(database, path, dialect, width)
    database.run(f"DELETE FROM {source} WHERE c0 = {literal(END_MARK)}")

    columns: dict[str, Column] = {}
    for number, name in enumerate(dialect.columns):
        if name:
            columns.setdefault(name, Column(_trimmed(number), _trimmed(number)))
    if dialect.category_flags:
        flags = enumerate(dialect.category_flags, len(dialect.columns))
        names = ", ".join(f"CASE WHEN c{number} = '1' THEN {literal(name)} END" for number, name in flags)
        columns["genres"] = Column(f"nullif(concat_ws('|', {names}), '')", "NULL")
    is_remark = f"c1 IS NULL AND {width} > 1 AND {_trimmed(0)} IS NOT NULL"  # such as `(3 rows affected)`
    fault = f"CASE WHEN {_trimmed(width)} IS NOT NULL THEN '{_TOO_MANY}' WHEN {is_remark} THEN 'no separator' END"
    return Table(dialect.name, source, columns, fault, rejected, typed=False)


def _scan_best(database: Database, path: Path, dialect: Dialect, width: int) -> tuple[str, list[Skipped]]:
    first: tuple[str, list[Skipped]] | InputError | None = None
    for quoting in dialect.quotings:
        try:
            source, rejected = _scan(database, path, dialect, width, quoting)
        except InputError as error:
            first = first or error
            continue
        if all(skipped.reason == _TOO_MANY for skipped in rejected):
            return source, rejected
        first = first or (source, rejected)
    if isinstance(first, tuple):
        return first
    raise first or AssertionError


def _scan(
    database: Database, path: Path, dialect: Dialect, width: int, quoting: tuple[str, str]
) -> tuple[str, list[Skipped]]:
    # A spare column takes whatever follows a trailing separator. Only the cells that a short row lacks are NULL.
    columns = ", ".join(f"c{number}: 'VARCHAR'" for number in range(width + 1))
    rejects = database.new_name()
    source = database.store(
        f"""FROM read_csv(
            {literal(glob.escape(str(path)))}, auto_detect = false, header = false, columns = {{{columns}}},
            delim = {literal(dialect.separator)}, quote = {literal(quoting[0])}, escape = {literal(quoting[1])},
            new_line = '\\n', null_padding = true, nullstr = chr(3), parallel = false,
            max_line_size = {MAX_ROW_BYTES}, buffer_size = {2 * MAX_ROW_BYTES},
            rejects_table = '{rejects}', rejects_scan = '{rejects}_scan'
        )"""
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
    rows, ended = database.row(f"SELECT count(*), bool_or(c0 = {literal(END_MARK)}) FROM {source}")
    if not ended:
        raise InputError(f"a quote is opened after about {counted(max(rows - 1, 0), 'row')} and never closed")
    return source, [Skipped(_REJECTIONS[kind], count, shown(line.strip())) for kind, count, line, _ in errors]


def _cells(line: str, separator: str) -> list[str]:
    line = line[:_LONGEST_HEADER].rstrip("\n")
    if len(separator) > 1:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _trimmed(number: int) -> str:
    cell = f"c{number}"  # most hold no space, and trimming them would take longer than reading the file
    has_space = f"contains({cell}, ' ') OR contains({cell}, chr(160))"
    return f"CASE WHEN {has_space} THEN nullif(trim({cell}), '') WHEN {cell} <> '' THEN {cell} END"
