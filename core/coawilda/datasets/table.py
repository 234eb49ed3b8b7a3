"""A file or a frame once DuckDB can read it, whatever its format was."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Table:
    format: str
    source: str  # a table or view
    columns: dict[str, str]  # SQL for each column's values as text, NULL where they are missing
    fault: str = "NULL"  # SQL for why a row is malformed
    skipped: Sequence[str] = ()  # notes on rows that never reached `source`
    typed: bool = True  # whether the format can tell a missing value from the text NULL
    lines: str = ""  # SQL for a nested list, such as an order's products, that gives a row for each entry

    @property
    def rows(self) -> str:
        """What `columns` select from."""
        lines = f"unnest({self.lines}) AS _line, generate_subscripts({self.lines}, 1)" if self.lines else "1"
        return f"(SELECT *, {lines} AS _line_number FROM (SELECT *, row_number() OVER () AS _row FROM {self.source}))"
