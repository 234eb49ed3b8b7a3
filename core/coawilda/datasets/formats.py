"""Opens a file of any supported format, or a data frame, as tables."""

import csv
import glob
import gzip
import io
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

import duckdb
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from coawilda.data.messages import shown
from coawilda.datasets.columns import chosen_columns
from coawilda.datasets.database import Database, literal
from coawilda.datasets.delimited import END_MARK, MAX_ROW_BYTES, Dialect, find_dialect, load_delimited
from coawilda.datasets.files import is_named
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.table import Table
from coawilda.errors import InputError

HEADER_WITHIN = 100  # lines

_RATINGS = ("user_id", "item_id", "rating", "timestamp")
_GENRES = """unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror
    Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905
_HEADERLESS = {
    r"u\.data|u[1-5ab]\.(base|test)": Dialect("MovieLens 100K", "\t", _RATINGS),
    r"u\.item": Dialect("MovieLens 100K", "|", ("item_id", "title", "release_date", "", "url", *_GENRES)),
    r"ratings\.dat": Dialect("MovieLens 1M or 10M", "::", _RATINGS),
    r"movies\.dat": Dialect("MovieLens 1M or 10M", "::", ("item_id", "title", "genres")),
}


def open_file(database: Database, path: Path, options: ReadOptions) -> Iterator[Table]:
    """One table, or one for each sheet of a workbook."""
    if is_named(path, r".*\.(zip|bz2|xz|zst|7z|tar|tgz)"):
        raise InputError("archives are not read; unpack it first")
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        if is_named(path, r".*\.(parquet|pq)"):
            if path.suffix.lower() == ".gz":
                with (path := database.new_file()).open("wb") as unpacked:
                    shutil.copyfileobj(file, unpacked)
            scan = f"FROM read_parquet({literal(glob.escape(str(path.absolute())))}, hive_partitioning = false)"
            yield _typed_table(database, "Parquet", database.store(scan, "VIEW"))
        elif is_named(path, r".*\.(xlsx|xlsm|xls|ods)"):
            yield from _open_sheets(database, CalamineWorkbook.from_filelike(file), options)
        else:
            is_old = is_named(path, r"u\.item") or (path.suffix == ".dat" and path.with_name("users.dat").exists())
            encoding = options.get("encoding", "latin-1" if is_old else "utf-8")  # MovieLens before 10M
            try:
                with io.TextIOWrapper(file, encoding) as text:
                    yield _open_text(database, text, path, options)
            except UnicodeError:
                examples = "--encoding cp1252 for Excel's CSV or --encoding utf-16 for its Unicode text"
                raise InputError(f"not {shown(encoding)} text; name its encoding, such as {examples}") from None


def open_frame(database: Database, frame: object) -> Table:
    name = database.new_name()
    if any(getattr(getattr(frame, "index", None), "names", ())):  # pandas users often keep ids or times there
        frame = frame.reset_index(allow_duplicates=True)  # type: ignore[attr-defined]
    try:
        database.connection.register(name, frame)
    except duckdb.InvalidInputException:
        raise InputError(f"expected a path or a data frame with columns, not this {type(frame).__name__}") from None
    return _typed_table(database, "a data frame", name)


def _typed_table(database: Database, format_name: str, source: str) -> Table:
    columns = {}
    for name, sql_type, *_ in database.run(f"DESCRIBE {source}"):
        value = '"' + name.replace('"', '""') + '"'
        if sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP")):
            value = f"to_json({value})"
        elif sql_type.startswith("DECIMAL"):
            value = rf"regexp_replace({value}::VARCHAR, '\.0+$', '')"
        conversions = {
            "FLOAT": f"float_text({value}, 24)",
            "DOUBLE": f"float_text({value}, 53)",
            "BLOB": f"decode({value})",
            "TIMESTAMP WITH TIME ZONE": f"make_timestamp(epoch_us({value}))",  # far faster than through the calendar
        }
        columns[name] = f"nullif({conversions.get(sql_type, value)}::VARCHAR, '')"
    return Table(database, format_name, source, columns)


def _open_sheets(database: Database, book: CalamineWorkbook, options: ReadOptions) -> Iterator[Table]:
    """A sheet goes the way of a text file, since it too may have a title above its header."""
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            rows = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
            text = io.StringIO(newline=None)
            csv.writer(text).writerows(map(_cell_text, row) for row in rows)
            text.seek(0)
            if rows:
                yield replace(_open_text(database, text, Path(), options), format=f"sheet {shown(sheet.name)}")


def _cell_text(cell: object) -> object:
    if not isinstance(cell, float) or not cell.is_integer():
        return cell
    return int(cell) if abs(cell) < 1e15 else f"{cell:.16e}"  # a spreadsheet keeps 15 digits


def _open_text(database: Database, text: IO[str], path: Path, options: ReadOptions) -> Table:
    """Works on a copy in UTF-8, with one kind of line end, that starts at the first row of data."""
    head = [line.removeprefix("\ufeff") for line in islice(text, HEADER_WITHIN)]
    opening = "".join(head).lstrip()
    if not opening:
        raise InputError("the file is empty")
    is_json = is_named(path, r".*\.(json|jsonl|ndjson)") or opening.lstrip("[ \t\n").startswith("{")
    dialect = next((dialect for name, dialect in _HEADERLESS.items() if is_named(path, name)), None)
    dialect = None if is_json else dialect or find_dialect(head, chosen_columns(options))
    with (copy := database.new_file()).open("w", encoding="utf-8", newline="") as out:
        if dialect and dialect.separator == " ":
            out.writelines(re.sub(" +", " ", line).lstrip(" ") for line in chain(head[dialect.first_row :], text))
        else:
            out.writelines(head[dialect.first_row if dialect else 0 :])
        shutil.copyfileobj(text, out)
        out.write(f"\n{END_MARK}\n" if dialect else "")
    table = load_delimited(database, copy, dialect) if dialect else _load_json(database, copy, opening[0] == "[")
    copy.unlink()
    if is_named(path, r"u\.item"):  # it has a column of 0s and 1s for each genre
        names = (f"CASE WHEN {table.columns.pop(name)} = '1' THEN {literal(name)} END" for name in _GENRES)
        table.columns["genres"] = f"concat_ws('|', {', '.join(names)})"
    return table


def _load_json(database: Database, path: Path, is_array: bool) -> Table:
    form = "format = 'array'" if is_array else "format = 'newline_delimited', ignore_errors = true"
    scan = f"read_json_objects({literal(glob.escape(str(path)))}, {form}, maximum_object_size = {MAX_ROW_BYTES})"
    source = database.store(f"SELECT CASE WHEN starts_with(json, '{{') THEN json END AS json FROM {scan}")
    if not database.count(f"{source} WHERE json <> '{{}}'"):
        raise InputError("no line holds a whole JSON object; write one object a line, or an array of them")
    fault = "CASE WHEN json IS NULL THEN 'no valid JSON object' END"
    return Table(database, "JSON" if is_array else "JSON Lines", source, {"": "json"}, fault)
