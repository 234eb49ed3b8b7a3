"""The DuckDB database that holds a data set while it is read and sorted."""

import itertools
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

MEMORY_LIMIT = "1GB"  # past this, tables and sorts spill into the scratch folder
SORT_BYTES = 100_000_000


class Database:
    """In memory, with a scratch folder of its own. Both go when the last reference to it does."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="coawilda-read-"))
        self._numbers = itertools.count()
        self.connection = duckdb.connect(
            config={
                "temp_directory": str(self._folder / "spill"),
                "memory_limit": MEMORY_LIMIT,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "pandas_analyze_sample": 2**40,  # a sample would miss the one `85123A` among integer ids
            }
        )
        weakref.finalize(self, _discard, self.connection, self._folder)
        self.run("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        # A scan holds a whole row group in memory, which at the usual size is too much for long texts.
        self.run("ATTACH ':memory:' AS work (ROW_GROUP_SIZE 8192); USE work")

    def new_name(self) -> str:
        return f"table_{next(self._numbers)}"

    def new_file(self) -> Path:
        return self._folder / self.new_name()

    def run(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def row(self, query: str) -> tuple[Any, ...]:
        return self.run(query)[0]

    def store(self, query: str) -> str:
        """Keeps a query's result, in order, and returns the new table's name."""
        table = self.new_name()
        self.run(f"CREATE TABLE {table} AS {query}")
        return table

    def store_sorted(self, values: str, rows: str, size: str) -> str:
        """Sorts wide rows by their `seconds` and their unique `position`, in slices of about `SORT_BYTES`.

        DuckDB spills a sort, but merges it in runs of a fixed number of rows, and with long texts those do not fit.
        """
        order = "ORDER BY seconds NULLS FIRST, position"
        sizes = self.store(f"SELECT position, seconds, {size} AS size FROM {rows}")
        slices = self.store(f"SELECT position, sum(size) OVER ({order}) // {SORT_BYTES} AS slice FROM {sizes}")
        table = self.store(f"SELECT {values} FROM {rows} LIMIT 0")
        for (number,) in self.run(f"SELECT DISTINCT slice FROM {slices} ORDER BY slice"):
            part = f"{rows} SEMI JOIN (FROM {slices} WHERE slice = {number}) USING (position)"
            self.run(f"INSERT INTO {table} SELECT {values} FROM {part} {order}")
        return table

    def drop(self, name: str) -> None:
        """Frees a table, or lets go of the frame or file behind a view."""
        is_view = self.count(f"duckdb_views() WHERE view_name = '{name}'")
        self.run(f"DROP {'VIEW' if is_view else 'TABLE'} {name}")

    def count(self, table: str) -> int:
        return int(self.row(f"SELECT count(*) FROM {table}")[0])

    def columns(self, table: str | None, rows: int) -> Iterator[list[list[Any]]]:
        """A stored table in order, so many rows at a time, as one list for each column."""
        for start in range(0, self.count(table) if table else 0, rows):
            with self.connection.cursor() as cursor:
                cursor.execute(f"FROM work.{table} WHERE rowid >= {start} AND rowid < {start + rows}")
                arrays = cursor.fetchnumpy()
            yield [array.tolist() for array in arrays.values()]


def literal(text: object) -> str:
    """Text as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _discard(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    connection.close()
    shutil.rmtree(folder, ignore_errors=True)
