"""The DuckDB database that holds a data set while it is read and sorted."""

import itertools
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

SORT_BYTES = 100_000_000
_SETTINGS: dict[str, Any] = {
    "memory_limit": "1GB",  # past this, tables and sorts spill into the scratch folder
    "default_null_order": "nulls_first",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "pandas_analyze_sample": 2**40,  # a sample would miss the one `85123A` among integer ids
}


class Database:
    """An in-memory database with a scratch folder of its own. Both go when the last reference to it does."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="coawilda-read-"))
        self._numbers = itertools.count()
        self.connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(self._folder / "spill")})
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        weakref.finalize(self, self.connection.close)
        self.run("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        # A scan holds a whole row group in memory, which at the usual size is too much for long texts.
        self.run("ATTACH ':memory:' AS work (ROW_GROUP_SIZE 8192); USE work")
        self.run(Path(__file__).with_name("values.sql").read_text("utf-8"))

    def new_name(self) -> str:
        return f"table_{next(self._numbers)}"

    def new_file(self) -> Path:
        return self._folder / self.new_name()

    def run(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def row(self, query: str) -> tuple[Any, ...]:
        return self.run(query)[0]

    def count(self, table: str) -> int:
        return int(self.row(f"SELECT count(*) FROM {table}")[0])

    def store(self, query: str, kind: str = "TABLE") -> str:
        """Keeps a query's result, in order, and returns the new table's name."""
        table = self.new_name()
        self.run(f"CREATE {kind} {table} AS {query}")
        return table

    def store_sorted(self, values: str, rows: str, order: str, size: str) -> str:
        """Sorts wide rows, each with a unique `position`, in slices of about `SORT_BYTES`.

        DuckDB spills a sort, but merges it in runs of a fixed number of rows, and with long texts those do not fit.
        """
        sizes = self.store(f"SELECT {order}, {size} AS size FROM {rows}")
        slices = self.store(f"SELECT position, sum(size) OVER (ORDER BY {order}) // {SORT_BYTES} AS slice FROM {sizes}")
        table = self.store(f"SELECT {values} FROM {rows} LIMIT 0")
        for (number,) in self.run(f"SELECT DISTINCT slice FROM {slices} ORDER BY slice"):
            part = f"{rows} SEMI JOIN (FROM {slices} WHERE slice = {number}) USING (position)"
            self.run(f"INSERT INTO {table} SELECT {values} FROM {part} ORDER BY {order}")
        return table

    def drop(self, name: str) -> None:
        """Frees a table, or lets go of the frame or file behind a view."""
        is_view = self.count(f"duckdb_views() WHERE view_name = '{name}'")
        self.run(f"DROP {'VIEW' if is_view else 'TABLE'} {name}")

    def columns(self, table: str, rows: int) -> Iterator[list[list[Any]]]:
        """A stored table in order, so many rows at a time, as one list for each column."""
        with self.connection.cursor() as cursor:
            total, *counts = cursor.execute(f"SELECT count(*), count(COLUMNS(*)) FROM work.{table}").fetchall()[0]
            # Most logs leave most fields empty, and NULLs are slow to fetch.
            filled = ", ".join(f"#{number}" for number, count in enumerate(counts, 1) if count)
            for start in range(0, total, rows):
                cursor.execute(f"SELECT {filled} FROM work.{table} WHERE rowid >= {start} AND rowid < {start + rows}")
                arrays = iter(cursor.fetchnumpy().values())
                yield [next(arrays).tolist() if count else [None] * min(rows, total - start) for count in counts]


def literal(value: str | list[str]) -> str:
    """A text or a list of them in SQL."""
    return str(duckdb.ConstantExpression(value))
