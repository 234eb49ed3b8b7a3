"""Cleans one table's rows, sorts them, and keeps an account of what was understood and skipped."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain

from coawilda.datasets.columns import Columns, Kind, flag
from coawilda.datasets.database import Database, literal
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.table import Skipped, Table, counted, listed, shown
from coawilda.datasets.times import is_possible, plan_times
from coawilda.errors import InputError

_IDS = ("user", "item", "event_id")
_MISSING = r"('NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', 'None', '<NA>', 'NaT', '\N')"
_ALTERED_ID = r"-?\d+\.0|-?\d\.\d+E\+\d+"
_LOOKS_LIKE_TIME = r"^\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}(\D|$)|^1\d{9}(\d{3}|\.\d+)?$"


class Rows:
    """After construction, `usable` has a text column for each field of the kind, and `position` and `seconds`."""

    def __init__(self, database: Database, table: Table, kind: Kind, options: ReadOptions) -> None:
        self._database = database
        self._table = table
        self._kind = kind
        columns = Columns(options)
        self.fields = columns.match(kind, table.columns)
        self._unused = [name for name in table.columns if not any(name in used for used in self.fields.values())]
        self._check_fields(columns)

        picked = self._pick()
        if not table.typed:
            self._blank_missing_values(picked)
        times = plan_times(database, picked, "time", options)
        expiry = plan_times(database, picked, "expires_at", options) if "expires_at" in self.fields else None
        self._spelling = times.spelling
        self._checked = database.store(
            f"""SELECT * REPLACE ({self._fault()} AS fault) FROM (
                SELECT {picked}.*, {picked}.rowid + 1 AS position, {times.seconds} AS seconds,
                    ({expiry.seconds if expiry else "NULL"})::DOUBLE AS expiry
                FROM {picked} {times.join} {expiry.join if expiry else ""} WHERE NOT blank
            )"""
        )
        database.drop(picked)
        self.usable = f"(FROM {self._checked} WHERE fault IS NULL)"
        self.notes = list(self._account())

    def drop(self) -> None:
        self._database.drop(self._checked)

    def _check_fields(self, columns: Columns) -> None:
        for field in self._kind.required:
            if field not in self.fields:
                names = listed(list(self._table.columns))
                hint = "" if self._table.typed else ", by its number if there is no header"
                raise InputError(f"no column of {field} ids among {names}; name it with {flag(field)}{hint}")
        if "user" not in self.fields or "time" in self.fields or columns.is_off("time"):
            return
        # Taking the file's order for the order in time would be a silent mistake.
        for name in self._unused[:100]:
            values = f"(SELECT {self._table.columns[name].text} AS value FROM {self._table.source} LIMIT 100)"
            if self._mostly(f"regexp_matches(value, '{_LOOKS_LIKE_TIME}')", values):
                raise InputError(
                    f"column {shown(name)} seems to hold times; use it with --time-column {shown(name)}, "
                    "or keep the file's order with --time-column none"
                )

    def _pick(self) -> str:
        values = ", ".join(f"({self._value(field)})::VARCHAR AS {field}" for field in self._kind.usual_names)
        names = [*chain(*self.fields.values()), *self._unused[:10]]  # enough to tell a blank row in a wide table
        anything = ", ".join(self._table.columns[name].text for name in names)
        fault = f"({self._table.fault})::VARCHAR"
        blank = f"coalesce({anything}, {fault}) IS NULL"
        picked = self._database.store(f"SELECT {values}, {fault} AS fault, {blank} AS blank FROM {self._table.source}")
        self._database.drop(self._table.source)
        return picked

    def _value(self, field: str) -> str:
        columns = [self._table.columns[name] for name in self.fields.get(field, ())]
        if not columns:
            return "NULL"
        if field in _IDS:
            return columns[0].id
        texts = [column.text for column in columns]
        if field == "time" and len(texts) > 1:
            day, clock = texts[:2]
            return rf"""CASE
                WHEN regexp_matches({clock}, '^\d\d?:\d\d')
                    THEN regexp_replace({day}, '[ T]00:00:00$', '') || ' ' || {clock}
                WHEN length({clock}) >= 8 THEN {clock}
                ELSE {day} END"""  # a longer `time` holds the date too, and a shorter one is a duration
        if field == "categories":
            return f"to_json(flatten([{', '.join(map(_as_list, texts))}]))"
        return texts[0] if len(texts) == 1 else f"concat_ws(chr(10), {', '.join(texts)})"

    def _blank_missing_values(self, picked: str) -> None:
        """R writes NA and databases write NULL. Among numbers that is no id; among names it may be one."""
        for field in self.fields.keys() & {*_IDS, "time", "expires_at", "type", "hidden"}:
            marked = f"{field} IN {_MISSING}"
            if not self._database.count(f"{picked} WHERE {marked}"):
                continue
            is_name = f"try_cast({field} AS DOUBLE) IS NULL"
            if field not in self._kind.required or not self._mostly(is_name, f"{picked} WHERE NOT {marked}"):
                self._database.run(f"UPDATE {picked} SET {field} = NULL WHERE {marked}")

    def _mostly(self, condition: str, rows: str) -> bool:
        return bool(self._database.row(f"SELECT avg(({condition})::INT) > 0.5 FROM {rows}")[0])

    def _fault(self) -> str:
        checks = [(f"{field} IS NULL", f"no {field} id") for field in self._kind.required]
        if "user" in self.fields and "time" in self.fields:
            checks.append(("time IS NULL", "no time"))
        checks.append((f"time IS NOT NULL AND NOT {is_possible('seconds')}", "an unreadable time"))
        if "expires_at" in self.fields:
            checks.append((f"expires_at IS NOT NULL AND NOT {is_possible('expiry')}", "an unreadable expires_at"))
        cases = " ".join(f"WHEN {condition} THEN {literal(reason)}" for condition, reason in checks)
        return f"coalesce(fault, CASE {cases} END)"

    def _account(self) -> Iterator[str]:
        skipped = self._table.skipped + self._skipped()
        count, dated, first, last = self._database.row(
            f"SELECT count(*), count(seconds), min(seconds), max(seconds) FROM {self.usable}"
        )
        if skipped and not count:
            worst = max(skipped, key=lambda rows: rows.rows)
            hint = "; give its spelling with --date-format" if "unreadable" in worst.reason else ""
            raise InputError(f"no usable row: {worst}{hint}")
        used = (f"{field} = {' + '.join(map(shown, names))}" for field, names in self.fields.items())
        yield f"columns: {', '.join(used)}"
        if self._unused:
            yield f"not used: {listed(self._unused)}"
        if dated:
            yield f"times: {self._spelling}, from {_moment(first)} to {_moment(last)} UTC"
        if dated < count:
            place = "in the file's order" if "user" in self.fields else "first"
            yield f"{counted(count - dated, 'row')} with no time, placed {place}"
        yield from (f"skipped {rows}" for rows in skipped)
        for field in self._kind.required:
            altered = f"regexp_full_match({field}, '{_ALTERED_ID}')"
            suspect = f"CASE WHEN contains({field}, '.') THEN {altered} ELSE {field} IN {_MISSING} END"
            rows, example = self._database.row(f"SELECT count(*), min({field}) FROM {self.usable} WHERE {suspect}")
            if rows:
                yield f"check the {field} ids of {counted(rows, 'row')}: {shown(example)} is kept as written"

    def _skipped(self) -> list[Skipped]:
        fields = [field for field in ("user", "item", "time", "expires_at") if field in self.fields]
        firsts = self._database.run(
            f"""SELECT fault, count(*), min(position), arg_min([{", ".join(fields)}], position)
            FROM {self._checked} WHERE fault IS NOT NULL GROUP BY fault ORDER BY 2 DESC, 1"""
        )
        skipped = []
        for reason, count, position, values in firsts:
            cells = ", ".join(f"{field} {shown(value)}" for field, value in zip(fields, values, strict=True) if value)
            skipped.append(Skipped(reason, count, f"data row {position:,}" + (f" ({cells})" if cells else "")))
        return skipped


def _as_list(text: str) -> str:
    """SQL for the names in `a|b`, `["a", "b"]` or `['a', 'b']`."""
    parsed = f"coalesce(try_cast(try_cast({text} AS JSON) AS VARCHAR[]), try_cast({text} AS VARCHAR[]))"
    return f"coalesce(CASE WHEN starts_with({text}, '[') THEN {parsed} END, string_split({text}, '|'), [])"


def _moment(seconds: float) -> str:
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat(" ", "minutes")[:-6]
