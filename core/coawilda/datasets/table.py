"""A file or a frame once DuckDB can read it, whatever its format was."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from coawilda.datasets.database import Database, literal

MAX_COLUMNS = 2_000

_KEPT_WHOLE = ("metadata", "attributes")
_LINES = ("items", "products", "line_items", "variants")


@dataclass
class Table:
    database: Database
    format: str
    source: str  # a table or view
    columns: dict[str, str]  # SQL for each column's values as text, NULL where they are missing
    fault: str = "NULL"  # SQL for why a row is malformed
    skipped: Sequence[str] = ()  # notes on rows that never reached `source`
    typed: bool = True  # whether the format can tell a missing value from the text NULL
    lines: str = ""  # SQL for a nested list, such as an order's products, that gives a row for each entry
    paths: dict[str, list[str]] = field(default_factory=dict)  # SQL for each JSON value, and its fields to extract

    @property
    def _rows(self) -> str:
        """What `columns` select from."""
        lines = f"unnest({self.lines}) AS _line, generate_subscripts({self.lines}, 1)" if self.lines else "1"
        rows = f"SELECT *, {lines} AS _line_number FROM (SELECT *, row_number() OVER () AS _row FROM {self.source})"
        # Each call parses the JSON again, into memory of its own, so one call extracts all the fields.
        found = (f"json_extract({root}, {literal(self.paths[root])}) AS _json_{n}" for n, root in enumerate(self.paths))
        return f"(SELECT *, {', '.join(found)} FROM ({rows}))"

    @property
    def cells(self) -> str:
        """The rows with each column worked out once, since a macro repeats the SQL of its argument."""
        cells = ", ".join(f"{value} AS cell_{number}" for number, value in enumerate(self.columns.values()))
        return f"(SELECT {cells}, ({self.fault})::VARCHAR AS _fault, _row, _line_number FROM {self._rows})"

    def __getitem__(self, name: str) -> str:
        """What a column is called in `cells`."""
        return f"cell_{[*self.columns].index(name)}"

    def share(self, name: str, pattern: str, if_empty: float = 0) -> float:
        """The share of a column's first values that match a pattern."""
        sample = f"SELECT {self.columns[name]} AS cell FROM {self._rows} WHERE present(cell) NOTNULL LIMIT 2000"
        share = f"coalesce(avg(regexp_matches(cell, {literal(pattern)})::INT), {if_empty})"
        return float(self.database.row(f"SELECT {share} FROM ({sample})")[0])

    def flatten(self) -> None:
        """Gives the fields inside objects columns of their own, with names such as `properties.product_id`.

        Any format may hold objects: JSON, a Parquet struct, or JSON text in a CSV cell.
        """
        opening = ", ".join(f"any_value(left({value}, 2))" for value in self.columns.values())
        openings = self.database.row(f"SELECT {opening} FROM (FROM {self.source} LIMIT 10000)")
        whole, self.columns = self.columns, {}
        for (name, value), start in zip(whole.items(), openings, strict=True):
            if not name or (start in ('{"', "{}", "[{", "[]") and name.lower() not in _KEPT_WHOLE):
                root = f"try_cast({value} AS JSON)" if name else value
                self.columns.update(islice(self._members(name, root, "", self._shape(root)), MAX_COLUMNS))
            else:
                self.columns[name] = value

    def _shape(self, value: str, where: str = "true") -> Any:
        """The structure that all the values share. DuckDB merges them in memory, so it gets one of each kind."""
        values = f"SELECT {value} AS value, row_number() OVER () AS place FROM {self.source} WHERE {where}"
        kinds = f"SELECT any_value(value) AS kind FROM ({values}) GROUP BY json_structure(value) ORDER BY min(place)"
        return json.loads(self.database.row(f"SELECT json_group_structure(kind) FROM ({kinds})")[0] or "null")

    def _members(self, name: str, root: str, path: str, shape: Any) -> Iterator[tuple[str, str]]:
        value = f"json_extract({root}, {literal(path or '$')})"
        if shape == "JSON" and root != "_line":  # of mixed types, such as PHP's [] for an empty object
            shape = self._shape(value, f"starts_with({value}, '{{')") or shape
        entry = shape[0] if isinstance(shape, list) and isinstance(shape[0], dict) and root != "_line" else {}
        if isinstance(shape, dict) and name.lower() not in _KEPT_WHOLE:
            for key, inner in shape.items():
                step = key.replace("~", "~0").replace("/", "~1")
                yield from self._members(f"{name}.{key}" if name else key, root, f"{path}/{step}", inner)
        elif entry and name.rpartition(".")[2] in _LINES and not self.lines:
            self.lines = f"coalesce(nullif({value} -> '$[*]', []), [NULL::JSON])"
            yield from self._members(name, "_line", "", entry)
        elif entry.keys() == {"key", "value"}:  # GA4's parameters, with one value of four set
            keys = f"SELECT DISTINCT unnest({value} ->> '$[*].key') FROM {self.source} ORDER BY 1"
            for (key,) in self.database.run(keys):
                pair = f"[p FOR p IN json_extract({value}, '$[*]') IF (p ->> 'key') = {literal(key)}][1]"
                yield f"{name}.{key}", f"list_any_value({pair} ->> '$.value.*')"
        else:
            self.paths.setdefault(root, []).append(path or "$")
            value = f"_json_{[*self.paths].index(root)}[{len(self.paths[root])}]"
            text = f"nullif({value} ->> '$', '')"
            # Integers past 64 bits count as DOUBLE too, but keep their digits.
            is_float = f"json_type({value}) = 'DOUBLE' AND regexp_matches({text}, '[.eN]')"
            number = f"CASE WHEN {is_float} THEN float_text({text}::DOUBLE, 53) ELSE {text} END"
            yield name, number if shape in ("DOUBLE", "JSON") else text
