"""Gives the fields inside JSON objects columns of their own, with names such as `properties.product_id`."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from coawilda.datasets.database import Database, literal
from coawilda.datasets.table import Table

MAX_COLUMNS = 2_000

_KEPT_WHOLE = ("metadata", "attributes")
_LINES = ("items", "products", "line_items", "variants")


def flatten(database: Database, table: Table) -> None:
    """Any format may hold objects: JSON, a Parquet struct, or JSON text in a CSV cell."""
    opening = ", ".join(f"any_value(left({value}, 2))" for value in table.columns.values())
    openings = database.row(f"SELECT {opening} FROM (FROM {table.source} LIMIT 10000)")
    columns: dict[str, str] = {}
    for (name, value), start in zip(table.columns.items(), openings, strict=True):
        members = [(name, value)]
        if not name or (start in ('{"', "{}", "[{", "[]") and name.lower() not in _KEPT_WHOLE):
            value = f"try_cast({value} AS JSON)" if name else value
            shape = _shape(database, table.source, value)
            members = list(islice(_members(database, table, name, value, "", shape), MAX_COLUMNS))
        columns.update(members)
    table.columns = columns


def _shape(database: Database, rows: str, value: str) -> Any:
    return json.loads(database.row(f"SELECT json_group_structure({value}) FROM {rows}")[0] or "null")


def _members(
    database: Database, table: Table, name: str, root: str, path: str, shape: Any
) -> Iterator[tuple[str, str]]:
    value = f"json_extract({root}, {literal(path or '$')})"
    if shape == "JSON" and root != "_line":  # of mixed types, such as PHP's [] for an empty object
        shape = _shape(database, f"(FROM {table.source} WHERE starts_with({value}, '{{'))", value) or shape
    entry = shape[0] if isinstance(shape, list) and isinstance(shape[0], dict) else None
    if isinstance(shape, dict) and name.lower() not in _KEPT_WHOLE:
        for key, inner in shape.items():
            step = key.replace("~", "~0").replace("/", "~1")
            yield from _members(database, table, f"{name}.{key}" if name else key, root, f"{path}/{step}", inner)
    elif entry and name.rpartition(".")[2] in _LINES and root != "_line" and not table.lines:
        table.lines = f"coalesce(nullif({value} -> '$[*]', []), [NULL::JSON])"
        yield from _members(database, table, name, "_line", "", entry)
    elif entry and entry.keys() == {"key", "value"} and root != "_line":  # GA4's parameters, with one value of four set
        for (key,) in database.run(f"SELECT DISTINCT unnest({value} ->> '$[*].key') FROM {table.source} ORDER BY 1"):
            pair = f"[p FOR p IN json_extract({value}, '$[*]') IF (p ->> 'key') = {literal(key)}][1]"
            yield f"{name}.{key}", f"list_any_value({pair} ->> '$.value.*')"
    else:
        text = f"nullif({root} ->> {literal(path or '$')}, '')"
        # Integers past 64 bits count as DOUBLE too, but keep their digits.
        is_float = f"json_type({value}) = 'DOUBLE' AND regexp_matches({text}, '[.eN]')"
        number = f"CASE WHEN {is_float} THEN float_text({text}::DOUBLE, 53) ELSE {text} END"
        yield name, number if shape in ("DOUBLE", "JSON") else text
