"""Turns a column of times, spelled in any usual way, into Unix seconds. DuckDB parses; this chooses the patterns."""

from coawilda.data.messages import shown
from coawilda.data.values import MILLISECONDS_FROM
from coawilda.datasets.database import Database, literal
from coawilda.datasets.options import ReadOptions
from coawilda.errors import InputError

# Only this much is left to DuckDB's cast, which ignores a PM or a zone and reads 01/02/03 as the year 1.
_PLAIN_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?Z?)?"
_ZONE = r"(?:Z|UTC|GMT)?\s*([+-]\d\d:?(?:\d\d)?)?"
_CLOCK = r"(?:^|[\sT:_])(\d\d?:\d\d)(?:(:\d\d(?:[.,]\d{1,6})?)\d*)?\s*(?:([AP])\.?M\.?)?\s*" + _ZONE
_NOISE = r"\b((MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|AT|UTC)\b|(?:(\d)(?:ST|ND|RD|TH)\b)"
_CLOCKS = [f"{hour}:%M:%S{fraction} {half}%z" for hour, half in (("%H", ""), ("%I", "%p ")) for fraction in ("", ".%f")]

# Days are matched with single spaces between their parts. %y comes first, because %Y would take 24 for the year 24.
_NAMED = [f"{day} {year}" for year in ("%y", "%Y") for day in ("%d %b", "%b %d", "%d %B", "%B %d")]
_ORDERS = {"dmy": ["%d %m %y", "%d %m %Y"], "mdy": ["%m %d %y", "%m %d %Y"], "ymd": ["%y %m %d"]}
_FIRST = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def read_times(database: Database, table: str, column: str, target: str, options: ReadOptions) -> str:
    """Fills `target` wherever `column` is readable, and says how it was spelled.

    It looks at the whole column, since one value such as 31/01/2024 settles how all the others are read.
    """

    def fill(seconds: str, spelling: str, where: str = "true", using: str = "") -> list[str]:
        update = f"UPDATE {table} SET {target} = {seconds} {using} WHERE {target} IS NULL AND {where}"
        return [spelling] if database.row(update)[0] else []

    pattern, spellings = options.get("date_format", ""), []
    if "%" in pattern:
        spellings += fill(f"epoch(try_strptime({column}, {literal(pattern)}))", pattern)
    elif pattern not in ("", "unix", "spreadsheet"):
        raise InputError(f"--date-format is unix, spreadsheet or a pattern such as %d/%m/%Y, not {shown(pattern)}")
    left = f"{table} WHERE {target} IS NULL"
    number = f"to_number(replace({column}, ',', '.'))" if pattern == "spreadsheet" else f"try_cast({column} AS DOUBLE)"
    spellings += fill(*_numbers(database, f"{left} AND isfinite({number})", number, pattern), f"isfinite({number})")
    is_iso = f"regexp_full_match({column}, '{_PLAIN_ISO}')"
    spellings += fill(f"epoch(try_cast({column} AS TIMESTAMP))", "ISO 8601", is_iso)
    if database.count(f"{left} AND {column} IS NOT NULL"):
        dates, spelling = _dates(database, f"SELECT DISTINCT {column} AS written FROM {left}", options)
        spellings += fill("moment", spelling, f"{column} = written AND moment IS NOT NULL", f"FROM {dates}")
    return ", ".join(spellings)


def _numbers(database: Database, rows: str, number: str, pattern: str) -> tuple[str, str]:
    sizes = " OR ".join(f"{number} BETWEEN 19e{zeros} AND 21e{zeros}" for zeros in (6, 10, 12))
    digits = f"{number}::BIGINT::VARCHAR"
    compact = f"CASE WHEN {sizes} THEN try_strptime({digits}, ['%Y%m%d', '%Y%m%d%H%M', '%Y%m%d%H%M%S']) END"
    count, compacts, serials, years, large, example = database.row(
        f"""SELECT count(*), count({compact}), count(*) FILTER ({number} BETWEEN 10000 AND 80000),
            count(*) FILTER ({number} BETWEEN 1850 AND 2100), count(*) FILTER (abs({number}) >= {MILLISECONDS_FROM}),
            float_text(any_value({number}), 53) FROM {rows}"""
    )
    # Among milliseconds, the few years around 1970 are small enough to pass for seconds of a far century.
    unix = f"""{number} / CASE WHEN abs({number}) < {5e9 if large > count / 2 else MILLISECONDS_FROM} THEN 1
        WHEN abs({number}) < {MILLISECONDS_FROM * 1e3} THEN 1e3
        WHEN abs({number}) < {MILLISECONDS_FROM * 1e6} THEN 1e6 ELSE 1e9 END"""
    if pattern == "spreadsheet":  # its day 25569 is 1 January 1970
        return f"CASE WHEN abs({number}) < 1e6 THEN round(({number} - 25569) * 86400) ELSE {unix} END", "day numbers"
    if pattern != "unix" and compacts > count / 2:
        return f"epoch({compact})", "digits, year first"
    for suspects, meaning, fix in ((serials, "a spreadsheet's day number", "spreadsheet"), (years, "a year", "%Y")):
        if pattern != "unix" and suspects > 0.95 * count:
            choices = f"--date-format {fix} or --date-format unix"
            raise InputError(f"the time {shown(example)} may be {meaning} or Unix seconds; settle it with {choices}")
    return unix, "Unix time"


def _dates(database: Database, values: str, options: ReadOptions) -> tuple[str, str]:
    """A table from each written value to its `moment`. A day is parsed once, however many times it has."""
    split = database.store(
        f"""SELECT written, regexp_replace(upper(written), '{_CLOCK}', ' ') AS day,
            regexp_extract(upper(written), '{_CLOCK}', ['hm', 's', 'half', 'zone']) AS part,
            coalesce(nullif(part['hm'], ''), '0:00') || coalesce(nullif(replace(part['s'], ',', '.'), ''), ':00') || ' '
            || coalesce(nullif(part['half'], '') || 'M ', '') || coalesce(nullif(part['zone'], ''), '+00') AS clock
        FROM ({values})"""
    )
    readings = ", ".join(f"try_strptime(plain, {patterns}) AS {order}" for order, patterns in _ORDERS.items())
    days = database.store(
        rf"""SELECT day, min(written) AS example,
            trim(regexp_replace(regexp_replace(day, '{_NOISE}', '\3', 'g'), '[-/.,\s\pZ年月日]+', ' ', 'g')) AS plain,
            {readings}, CASE WHEN regexp_matches(plain, '^\d{{4}}') THEN try_strptime(plain, ['%Y %m %d', '%Y %b %d',
            '%Y%m%d']) ELSE try_strptime(plain, {_NAMED}) END AS certain
        FROM {split} WHERE regexp_matches(day, '\d') GROUP BY day"""
    )
    uncertain = f"(FROM {days} WHERE certain IS NULL AND coalesce(dmy, mdy, ymd) IS NOT NULL)"
    order = (options.get("date_order") or _only_order(database, uncertain)) if database.count(uncertain) else None
    if order is not None and order not in _ORDERS:
        raise InputError(f"--date-order is dmy, mdy or ymd, not {shown(order)}")
    clock = f"(epoch_us(try_strptime(clock, {_CLOCKS})) - epoch_us(TIMESTAMP '1900-01-01')) / 1e6"
    moments = f"SELECT written, epoch(coalesce(certain, {order or 'NULL'})) + {clock} AS moment FROM {split}"
    return database.store(f"{moments} JOIN {days} USING (day)"), f"dates, {_FIRST[order]}" if order else "dates"


def _only_order(database: Database, days: str) -> str:
    """The one order of day, month and year that reads every date."""
    misfits = {order: database.row(f"SELECT min(example) FROM {days} WHERE {order} IS NULL")[0] for order in _ORDERS}
    fitting = [order for order, example in misfits.items() if example is None]
    if not fitting:
        odd = f"the dates {shown(misfits['dmy'])} and {shown(misfits['mdy'])} are not written in one order"
        raise InputError(f"{odd}; mend the file, or skip the odd ones with --date-order dmy, mdy or ymd")
    differ = " OR ".join(f"{fitting[0]} <> {order}" for order in fitting)
    example, dotted = database.row(
        rf"SELECT min(example), bool_and(regexp_matches(day, '\d\.\d+\.\d{{4}}')) FROM {days} WHERE {differ}"
    )
    if example is None or dotted:  # those who write 01.02.2024 put the day first
        return fitting[0]
    choices = " or ".join(f"--date-order {order} ({_FIRST[order]})" for order in fitting)
    raise InputError(f"the date {shown(example)} is ambiguous; settle it with {choices}")
