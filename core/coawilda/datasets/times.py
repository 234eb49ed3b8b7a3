"""Turns a column of times, spelled in any usual way, into Unix seconds."""

from dataclasses import dataclass

from coawilda.data.values import EARLIEST_TIME, LATEST_TIME, MILLISECONDS_FROM
from coawilda.datasets.database import Database, literal
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.table import shown
from coawilda.errors import InputError

# Only this much is left to DuckDB's cast, which ignores a PM or a zone and reads 01/02/03 as the year 1.
_PLAIN_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?Z?)?"
_CLOCK = (
    r"(?:^|[\sT:_])(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([AP])\.?M\.?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?"
)
_CLOCK_PARTS = ["hour", "minute", "second", "half", "sign", "zone_hour", "zone_minute"]
_WEEKDAY = r"\b(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\b|\bAT\b"

# Days are matched with single spaces between their parts. %y comes first, because %Y would take 24 for the year 24.
_NAMED_MONTH = [
    pattern.format(month=month, year=year)
    for year in ("%y", "%Y")
    for month in ("%b", "%B")
    for pattern in ("%d {month} {year}", "{month} %d {year}")
]
_ORDERS = {
    "dmy": ("day first", ["%d %m %y", "%d %m %Y"]),
    "mdy": ("month first", ["%m %d %y", "%m %d %Y"]),
    "ymd": ("year first", ["%y %m %d"]),
}
_COMPACT = ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]
_SPREADSHEET_DAYS_TO_1970 = 25569


@dataclass(frozen=True)
class Times:
    """How to read one column."""

    seconds: str  # SQL, NULL where a value is missing or unreadable
    join: str  # SQL that must follow the table's name
    spelling: str


def plan_times(database: Database, table: str, column: str, options: ReadOptions) -> Times:
    """Looks at the whole column, since one value such as 31/01/2024 settles how all the others are read."""
    pattern = options.get("date_format", "")
    by_pattern = "NULL"
    if pattern not in ("", "unix", "spreadsheet"):
        if "%" not in pattern:
            raise InputError(f"--date-format is unix, spreadsheet or a pattern such as %d/%m/%Y, not {shown(pattern)}")
        by_pattern = _epoch(f"try_strptime({column}, {literal(pattern)})")
    number = f"try_cast({column} AS DOUBLE)"
    if pattern == "spreadsheet":
        number = f"try_cast(replace({column}, ',', '.') AS DOUBLE)"
    is_iso = f"regexp_full_match({column}, '{_PLAIN_ISO}')"
    left = f"{table} WHERE {by_pattern} IS NULL"

    by_number, number_spelling = _plan_numbers(database, f"{left} AND isfinite({number})", column, number, pattern)
    spelled = f"SELECT DISTINCT {column} AS written FROM {left} AND CASE WHEN {number} IS NULL THEN NOT {is_iso} END"
    lookup, date_spelling = _plan_dates(database, spelled, options.get("date_order"))
    seconds = f"""coalesce({by_pattern}, CASE
        WHEN {number} IS NOT NULL THEN {by_number}
        WHEN {is_iso} THEN {_epoch(f"try_cast({column} AS TIMESTAMP)")}
        ELSE {lookup}.seconds END)"""
    spellings = [pattern if "%" in pattern else "", number_spelling, date_spelling]
    return Times(
        seconds,
        join=f"LEFT JOIN {lookup} ON {column} = {lookup}.written",
        spelling=", ".join(filter(None, spellings)) or "ISO 8601",
    )


def is_possible(seconds: str) -> str:
    return f"coalesce({seconds} BETWEEN {EARLIEST_TIME} AND {LATEST_TIME}, false)"


def _plan_numbers(database: Database, rows: str, column: str, number: str, pattern: str) -> tuple[str, str]:
    digits = f"{number}::BIGINT::VARCHAR"
    sizes = " OR ".join(f"{number} BETWEEN 19e{zeros} AND 21e{zeros}" for zeros in (6, 10, 12))
    compact = f"CASE WHEN {sizes} THEN try_strptime({digits}, {_COMPACT}) END"
    count, compacts, serials, years, large, example = database.row(
        f"""SELECT count(*), count({compact}), count(*) FILTER ({number} BETWEEN 10000 AND 80000),
            count(*) FILTER ({number} BETWEEN 1850 AND 2100), count(*) FILTER (abs({number}) >= {MILLISECONDS_FROM}),
            any_value({column})
        FROM {rows}"""
    )
    if not count:
        return "NULL", ""
    # Among milliseconds, the few years around 1970 are small enough to pass for seconds of a far century.
    milliseconds_from = 5e9 if large > count / 2 else MILLISECONDS_FROM
    unix = f"""{number} / CASE
        WHEN abs({number}) < {milliseconds_from} THEN 1
        WHEN abs({number}) < {MILLISECONDS_FROM * 1e3} THEN 1e3
        WHEN abs({number}) < {MILLISECONDS_FROM * 1e6} THEN 1e6
        ELSE 1e9 END"""
    if pattern == "spreadsheet":
        days = f"round(({number} - {_SPREADSHEET_DAYS_TO_1970}) * 86400)"
        return f"CASE WHEN abs({number}) < 1e6 THEN {days} ELSE {unix} END", "spreadsheet days"
    if pattern != "unix":
        if compacts > count / 2:
            return _epoch(compact), "digits, year first"
        for suspects, meaning, fix in ((serials, "a spreadsheet's day number", "spreadsheet"), (years, "a year", "%Y")):
            if suspects > 0.95 * count:
                raise InputError(
                    f"the time {shown(example)} may be {meaning} or Unix seconds; "
                    f"settle it with --date-format {fix} or --date-format unix"
                )
    return unix, "Unix time"


def _plan_dates(database: Database, values: str, order: str | None) -> tuple[str, str]:
    """Makes a table from each written value to its seconds. A day is parsed once, however many times it has."""
    split = database.store(
        f"""WITH parts AS (
            SELECT written, regexp_replace(upper(written), '{_CLOCK}', ' ') AS day,
                regexp_extract(upper(written), '{_CLOCK}', {_CLOCK_PARTS}) AS clock
            FROM ({values})
        )
        SELECT written, day, {_clock_seconds()} AS clock FROM parts"""
    )
    readings = ", ".join(f"try_strptime(plain, {patterns}) AS {name}" for name, (_, patterns) in _ORDERS.items())
    days = database.store(
        rf"""WITH days AS (
            SELECT day, min(written) AS example, trim(regexp_replace(regexp_replace(regexp_replace(
                day, '{_WEEKDAY}', '', 'g'), '(\d)(ST|ND|RD|TH)\b', '\1'), '[-/.,\s\pZ年月日]+', ' ', 'g')) AS plain
            FROM {split} WHERE regexp_matches(day, '\d') GROUP BY day
        )
        SELECT day, example, {readings}, CASE
            WHEN regexp_matches(plain, '^\d{{4}}') THEN try_strptime(plain, ['%Y %m %d', '%Y %b %d', '%Y%m%d'])
            ELSE try_strptime(plain, {_NAMED_MONTH}) END AS certain
        FROM days"""
    )
    uncertain = f"(FROM {days} WHERE certain IS NULL AND coalesce(dmy, mdy, ymd) IS NOT NULL)"
    if order is not None and order not in _ORDERS:
        raise InputError(f"--date-order is dmy, mdy or ymd, not {shown(order)}")
    order = (order or _only_order(database, uncertain)) if database.count(uncertain) else None
    lookup = database.store(
        f"""SELECT written, {_epoch(f"coalesce(certain, {order or 'NULL'})")} + clock AS seconds
        FROM {split} JOIN {days} USING (day)"""
    )
    (any_read,) = database.row(f"SELECT count(seconds) FROM {lookup}")
    return lookup, f"dates, {_ORDERS[order][0]}" if order else "dates" if any_read else ""


def _only_order(database: Database, days: str) -> str:
    """The one order of day, month and year that reads every date."""
    total = database.count(days)
    fitting = [order for order in _ORDERS if database.row(f"SELECT count({order}) FROM {days}")[0] == total]
    if not fitting:
        odd = (database.row(f"SELECT min(example) FROM {days} WHERE {order} IS NULL")[0] for order in ("dmy", "mdy"))
        raise InputError(
            "the dates {} and {} are not written in one order; mend the file, or skip the odd ones "
            "with --date-order dmy, mdy or ymd".format(*map(shown, odd))
        )
    differ = " OR ".join(f"{fitting[0]} <> {order}" for order in fitting)
    example, dotted = database.row(
        rf"SELECT min(example), bool_and(regexp_matches(day, '\d\.\d+\.\d{{4}}')) FROM {days} WHERE {differ}"
    )
    if example is None or dotted:  # those who write 01.02.2024 put the day first
        return fitting[0]
    choices = " or ".join(f"--date-order {order} ({_ORDERS[order][0]})" for order in fitting)
    raise InputError(f"the date {shown(example)} is ambiguous; settle it with {choices}")


def _clock_seconds() -> str:
    """SQL for the seconds since midnight UTC that `clock`, the parts of a time of day, stands for."""
    hour, minute, second, _, _, zone_hour, zone_minute = (
        f"coalesce(try_cast(replace(clock['{part}'], ',', '.') AS DOUBLE), 0)" for part in _CLOCK_PARTS
    )
    hours = f"CASE clock.half WHEN 'A' THEN {hour} % 12 WHEN 'P' THEN {hour} % 12 + 12 ELSE {hour} END"
    zone = f"CASE clock.sign WHEN '-' THEN -1 ELSE 1 END * ({zone_hour} * 3600 + {zone_minute} * 60)"
    valid = f"{hour} <= 24 AND {minute} < 60 AND {second} < 61"
    return f"CASE WHEN {valid} THEN {hours} * 3600 + {minute} * 60 + {second} - {zone} END"


def _epoch(timestamp: str) -> str:
    return f"(epoch_us({timestamp}) / 1e6)"
