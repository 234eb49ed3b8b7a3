"""Opens a file of any supported format, or a data frame, as a `Table`."""

import glob
import io
import shutil
import zlib
from itertools import islice
from pathlib import Path

import duckdb

from coawilda.datasets.columns import Columns, Kind
from coawilda.datasets.database import Database, identifier, literal
from coawilda.datasets.delimited import END_MARK, MAX_ROW_BYTES, Dialect, find_dialect, load_delimited
from coawilda.datasets.files import layout_of, open_bytes
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.table import Column, Table, float_as_id, shown
from coawilda.errors import InputError

HEADER_WITHIN = 100  # lines
MAX_JSON_KEYS = 10_000

_UNSUPPORTED = {".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"}


def open_file(database: Database, path: Path, kind: Kind, options: ReadOptions) -> Table:
    suffix = _suffix(path)
    if not path.exists():
        raise InputError("no such file or folder")
    if suffix in _UNSUPPORTED:
        raise InputError(f"{suffix} files are not read; unpack it, or save it as CSV, JSON Lines or Parquet")
    try:
        if suffix in (".parquet", ".pq") or path.is_dir():
            return _open_parquet(database, path)
        return _open_text(database, path, kind, options)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from None


def open_frame(database: Database, frame: object) -> Table:
    name = database.new_name()
    if any(getattr(getattr(frame, "index", None), "names", ())):  # pandas users often keep ids or times there
        frame = frame.reset_index(allow_duplicates=True)  # type: ignore[attr-defined]
    try:
        database.connection.register(name, frame)
    except duckdb.InvalidInputException:
        raise InputError(f"expected a path or a data frame with columns, not this {type(frame).__name__}") from None
    return _typed_table(database, "a data frame", name)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _open_parquet(database: Database, path: Path) -> Table:
    files = sorted(path.rglob("*.parquet")) if path.is_dir() else [path]
    if not files:
        raise InputError("this folder holds no Parquet files; give a stream folder as SOURCE")
    if path.suffix.lower() == ".gz":
        files = [database.new_file()]
        with open_bytes(path) as packed, files[0].open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    paths = ", ".join(literal(glob.escape(str(file.absolute()))) for file in files)
    name = database.new_name()
    database.run(f"CREATE VIEW {name} AS FROM read_parquet([{paths}], union_by_name = true)")
    return _typed_table(database, "Parquet", name)


def _typed_table(database: Database, format_name: str, source: str) -> Table:
    columns = {name: _typed_column(name, sql_type) for name, sql_type, *_ in database.run(f"DESCRIBE {source}")}
    return Table(format_name, source, columns)


def _typed_column(name: str, sql_type: str) -> Column:
    value = identifier(name)
    if sql_type in ("FLOAT", "DOUBLE") or sql_type.startswith("DECIMAL"):
        text = f"CASE WHEN NOT isnan({value}) THEN {value}::VARCHAR END"
        if sql_type.startswith("DECIMAL"):
            return Column(text, rf"regexp_replace({text}, '\.0+$', '')")
        return Column(text, float_as_id(value, name, exact_bits=24 if sql_type == "FLOAT" else 53))
    if sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP")):
        value = f"to_json({value})"
    elif sql_type == "TIMESTAMP WITH TIME ZONE":
        value = f"make_timestamp(epoch_us({value}))"  # many times faster than going through the calendar
    elif sql_type == "BLOB":
        value = f"decode({value})"
    text = f"nullif({value}::VARCHAR, '')"
    return Column(text, text)


def _open_text(database: Database, path: Path, kind: Kind, options: ReadOptions) -> Table:
    """Works on a copy in UTF-8, with one kind of line end, that starts at the first row of data."""
    layout = layout_of(path)
    encoding = options.get("encoding") or (layout.encoding if layout else "utf-8")
    copy = database.new_file()
    try:
        with io.TextIOWrapper(open_bytes(path), encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
            head = list(islice(text, HEADER_WITHIN))
            head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
            opening = "".join(head).lstrip()
            if not opening:
                raise InputError("the file is empty")
            is_json = _suffix(path) in (".json", ".jsonl", ".ndjson") or opening.lstrip("[ \t\n").startswith("{")
            dialect = None if is_json else Dialect.of(layout) if layout else find_dialect(head, kind, Columns(options))
            out.writelines(head[dialect.first_row if dialect else 0 :])
            shutil.copyfileobj(text, out)
            out.write(f"\n{END_MARK}\n" if dialect else "")
        return load_delimited(database, copy, dialect) if dialect else _load_json(database, copy, opening[0] == "[")
    except UnicodeError:
        raise InputError(
            f"not {encoding} text; name its encoding, such as --encoding cp1252 for Excel's CSV "
            "or --encoding utf-16 for its Unicode text"
        ) from None
    except LookupError:
        raise InputError(f"--encoding {shown(encoding)} is not a known text encoding") from None
    finally:
        copy.unlink(missing_ok=True)


def _load_json(database: Database, path: Path, is_array: bool) -> Table:
    form = "format = 'array'" if is_array else "format = 'newline_delimited', ignore_errors = true"
    file = literal(glob.escape(str(path)))
    source = database.store(f"FROM read_json_objects({file}, {form}, maximum_object_size = {MAX_ROW_BYTES})")
    keys = database.run(f"SELECT DISTINCT unnest(json_keys(json)) FROM {source} ORDER BY 1 LIMIT {MAX_JSON_KEYS}")
    if not keys:
        raise InputError("no line holds a whole JSON object; write one object a line, or an array of them")
    fault = "CASE WHEN json IS NULL OR NOT starts_with(json, '{') THEN 'no valid JSON object' END"
    return Table("JSON" if is_array else "JSON Lines", source, {key: _json_column(key) for (key,) in keys}, fault)


def _json_column(key: str) -> Column:
    pointer = literal("/" + key.replace("~", "~0").replace("/", "~1"))
    text = f"nullif(json ->> {pointer}, '')"
    # Integers past 64 bits count as DOUBLE too, but keep their digits.
    is_float = f"CASE WHEN regexp_matches({text}, '[.eN]') THEN json_type(json, {pointer}) = 'DOUBLE' END"
    return Column(text, f"CASE WHEN {is_float} THEN {float_as_id(f'{text}::DOUBLE', key)} ELSE {text} END")
