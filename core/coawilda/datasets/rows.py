"""Gathers the rows of many files by field, and keeps an account of what was understood and skipped."""

import re
from collections.abc import Mapping
from itertools import chain

from coawilda.data.messages import counted, listed, rows_with, shown
from coawilda.data.values import EARLIEST_TIME, LATEST_TIME
from coawilda.datasets.columns import Fields, chosen_columns, flag, match
from coawilda.datasets.database import Database, literal
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.table import Table
from coawilda.datasets.times import read_times
from coawilda.errors import InputError

_FLAG = r"(?i)^(true|false|t|f|yes|no|y|n|'?-?1|0)$"
# What a column must look like to be taken by its name alone: `published` may be a flag or a time.
_SHAPES = {"visible": _FLAG, "clicked": _FLAG, "item_ids": r"\||^\[", "attributes": r"^\{[^{]*$"}


class Rows:
    """A data set's items, or its interactions. `add` each table, `sort` the rows, and iterate over their events."""

    kind = "items"
    ids: tuple[str, ...] = ("item",)  # the fields that every row needs

    def __init__(self, database: Database, usual: Mapping[str, str], options: ReadOptions) -> None:
        self._database, self._usual, self._options, self._chosen = database, usual, options, chosen_columns(options)
        self._layouts: dict[tuple[str, ...], list[str]] = {}  # each way in which files were read, and those files
        self._files: list[str] = []
        self._rows = self.count = 0  # that were added; that became events
        self.table = self._sorted = database.store("SELECT 0::DOUBLE AS seconds, 0::DOUBLE AS expiry LIMIT 0")
        self.fields: set[str] = set()
        self.notes: list[str] = []
        self.skipped: list[str] = []

    @property
    def usable(self) -> str:
        absent = "".join(f", NULL::VARCHAR AS {field}" for field in self._usual if field not in self.fields)
        return f"(SELECT * {absent} FROM {self.table} WHERE fault IS NULL)"

    def add(self, name: str, table: Table) -> None:
        def fits(field: str, column: str) -> bool:
            return field not in _SHAPES or table.share(column, _SHAPES[field], if_empty=1) > 0.5

        fields = match(self._usual, table.columns, self._chosen, fits)
        for field in (field for field in self.ids if not fields.keys() & {field, f"{field}_ids"}):
            hint = f"name it with {flag(field)}" + ("" if table.typed else ", by its number if there is no header")
            raise InputError(f"no column of {field} ids among {listed(table.columns)}; {hint}")
        values = {field: f"({self._value(table, field, names)})::VARCHAR" for field, names in fields.items()}
        numbers = [field for field in fields if field in ("rating", "quantity", "price", "value", "stock")]
        mark = "." if any(table.share(fields[field][0], r"\d,\d\d?\b") for field in numbers) else ","
        values |= {field: f"plain_number({values[field]}, '{mark}')" for field in numbers}
        self._interpret(table, fields, values)
        values |= {"fault": "_fault", "file": str(len(self._files)), "data_row": "_row"}
        values["position"] = f"(({self._rows} + _row) << 24) + 2 * _line_number"
        used = list(chain(*fields.values()))
        unused = [column for column in table.columns if column not in used]
        anything = ", ".join([*(table[column] for column in used + unused[:10]), "_fault"])
        picked = f"SELECT {', '.join(f'{value} AS {field}' for field, value in values.items())} FROM {table.cells}"
        for field, sql_type, *_ in self._database.run(f"DESCRIBE {picked}") if values.keys() - self.fields else ():
            self._database.run(f"ALTER TABLE {self.table} ADD IF NOT EXISTS {field} {sql_type}")
        self._database.run(f"INSERT INTO {self.table} BY NAME {picked} WHERE coalesce({anything}) NOTNULL")
        self._rows += self._database.count(table.source)
        self._database.drop(table.source)
        self._files.append(name)
        self.fields |= values.keys()
        self.skipped += table.skipped
        fields.pop("attribute", None)  # they get lines of their own
        columns = ", ".join(f"{field} = {' + '.join(map(shown, names))}" for field, names in fields.items() if names)
        self._layouts.setdefault((table.format, columns, listed(unused)), []).append(name)

    def say(self, applies: object, note: str) -> None:
        self.notes += [f"  {note}"] if applies else []

    def _interpret(self, table: Table, fields: Fields, values: dict[str, str]) -> None:
        """Adds to `values`, the SQL for each field, what the table's columns mean together."""

    def _value(self, table: Table, field: str, names: list[str]) -> str:
        texts = [f"nullif({table[name]}, '(not set)')" for name in names]  # as GA4 writes
        value = f"coalesce({', '.join(texts)})"
        if field == "text":
            return f"nullif(concat_ws(chr(10), {', '.join(texts)}), '')"
        if field in ("categories", "tags"):
            return f"nullif(to_json(flatten([{', '.join(self._categories(table, name) for name in names)}])), '[]')"
        if field == "time" and len(texts) == 2 and "." not in names[0]:
            value = f"date_and_time({texts[0]}, {texts[1]})"
        if field in self.ids and table.share(names[0], r"^-?\d\.\d{16}e\+\d+$"):
            raise InputError(f"column {names[0]!r} holds ids as floats too large to keep every digit; save it as text")
        is_name = field in self.ids and (table.typed or table.share(names[0], r"[^-\d.]") > 0.5)
        return value if is_name or field == "title" else f"present({value})"  # among names, NA may be one

    def _categories(self, table: Table, name: str) -> str:
        """A column that is named in the singular, or that has bars, may hold a name such as `Food, Drink`."""
        marks = "[,|]" if re.search(r"(?i)s\W*$|_seq$", name) and not table.share(name, r"\|") else r"\|"
        is_spaced = name.endswith(":token_seq") and not table.share(name, "[,|]")
        names = rf"replace(nullif({table[name]}, '(not set)'), '\,', chr(31))"  # WooCommerce escapes commas
        return f"to_list({names}, '{' ' if is_spaced else marks}')"

    def _check(self) -> None:
        for (form, columns, unused), (first, *more) in self._layouts.items():
            self.notes.append(f"{self.kind}: {first}{f' and {len(more):,} more' if more else ''} ({form})")
            self.say(columns, f"columns: {columns}")
            self.say(unused, f"not used: {unused}")
        spellings = {}
        for field, target in (("time", "seconds"), ("expires_at", "expiry")):
            if field in self.fields:
                spellings[field] = read_times(self._database, self.table, field, target, self._options)
                possible = f"coalesce({target} BETWEEN {EARLIEST_TIME} AND {LATEST_TIME}, false)"
                self._skip(f"{field} NOTNULL AND NOT {possible}", f"an unreadable {field}")
        self._list_skipped()
        span = "count(*), count(seconds), to_minute(min(seconds)), to_minute(max(seconds))"
        count, dated, start, end = self._database.row(f"SELECT {span} FROM {self.usable}")
        if self.skipped and not count:
            hint = "; give its spelling with --date-format" if "unreadable time" in self.skipped[0] else ""
            raise InputError(f"no usable row: {self.skipped[0]}{hint}")
        self.say(dated, f"times: {spellings.get('time')}, from {start} to {end} UTC")
        self.say(dated < count, f"{counted(count - dated, 'row')} with no time, kept in the file's order")
        self.notes += [f"  skipped {rows}" for rows in self.skipped]
        for field in self.ids:
            self._point_out(f"looks_altered({field})", f"an odd {field} id", field)
        self._point_out("price NOTNULL AND to_number(price) IS NULL", "a price that cannot be read", "price")

    def _skip(self, condition: str, reason: str) -> None:
        self._database.run(f"UPDATE {self.table} SET fault = {literal(reason)} WHERE fault IS NULL AND {condition}")

    def _point_out(self, condition: str, reason: str, field: str) -> None:
        count, example = self._database.row(f"SELECT count(*), min({field}) FROM {self.usable} WHERE {condition}")
        self.say(count, f"kept {rows_with(count, reason, shown(example))}")

    def _list_skipped(self) -> None:
        names = [name for name in ("user", "item", "time", "expires_at", "rating", "quantity") if name in self.fields]
        for reason, count, (file, row, values) in self._database.run(
            f"""SELECT fault, count(*), arg_min((file, data_row, [{", ".join(names)}]), position)
            FROM {self.table} WHERE fault NOTNULL GROUP BY fault ORDER BY 2, 1"""
        ):
            cells = ", ".join(f"{name} {shown(value)}" for name, value in zip(names, values, strict=True) if value)
            place = f"data row {row:,}" + (f" of {self._files[file]}" if self._files[1:] else "")
            self.skipped.insert(0, rows_with(count, reason, f"{place} ({cells})" if cells else place))
