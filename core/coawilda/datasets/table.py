"""A file or a frame once DuckDB can read it, whatever its format was."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coawilda.datasets.database import literal


@dataclass(frozen=True)
class Column:
    """SQL for a column's values as text, NULL where they are missing."""

    text: str
    id: str  # the same, with an id that is stored as the float 17850.0 given as 17850


@dataclass(frozen=True)
class Skipped:
    """Rows that could not be used, for one reason."""

    reason: str
    rows: int
    example: str

    def __str__(self) -> str:
        return f"{counted(self.rows, 'row')} with {self.reason}, such as {self.example}"


@dataclass
class Table:
    format: str
    source: str  # a table or view
    columns: dict[str, Column]
    fault: str = "NULL"  # SQL for why a row is malformed
    skipped: list[Skipped] = field(default_factory=list)  # rows that never reached `source`
    typed: bool = True  # whether the format can tell a missing value from the text NULL


def float_as_id(number: str, name: str, exact_bits: int = 53) -> str:
    """SQL for a float as an id. One missing value is enough for pandas to turn a column of integers into floats."""
    lost = f"column {name!r} holds ids as floats too large to keep every digit; load it as text or as Int64"
    return f"""CASE
        WHEN NOT isfinite({number}) THEN NULL
        WHEN abs({number}) >= {2**exact_bits} THEN error({literal(lost)})
        WHEN {number} = trunc({number}) THEN {number}::BIGINT::VARCHAR
        ELSE {number}::VARCHAR END"""


def shown(value: object) -> str:
    """A user's text for a message: short, quoted, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Sequence[str]) -> str:
    return ", ".join(map(shown, values[:30])) + (", ..." if values[30:] else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
