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
FETCH_ROWS = 32_768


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

    def drop(self, name: str) -> None:
        """Frees a table, or lets go of the frame or file behind a view."""
        is_view = self.count(f"duckdb_views() WHERE view_name = '{name}'")
        self.run(f"DROP {'VIEW' if is_view else 'TABLE'} {name}")

    def count(self, table: str) -> int:
        return int(self.row(f"SELECT count(*) FROM {table}")[0])

    def columns(self, table: str) -> Iterator[list[list[Any]]]:
        """A stored table in order, some rows at a time, as one list for each column."""
        for start in range(0, self.count(table), FETCH_ROWS):
            with self.connection.cursor() as cursor:
                cursor.execute(f"FROM {table} WHERE rowid >= {start} AND rowid < {start + FETCH_ROWS}")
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
