"""Reads a data set's files or frames into its items and its interactions."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb
from python_calamine import CalamineError

from coawilda.data.messages import listed, shown
from coawilda.datasets.columns import DESCRIPTIONS, INTERACTIONS, ITEMS, among, chosen_columns, flag, match
from coawilda.datasets.database import Database, literal
from coawilda.datasets.files import ITEM_FILES, files_in, files_of, is_named
from coawilda.datasets.formats import open_file, open_frame
from coawilda.datasets.interactions import InteractionRows
from coawilda.datasets.items import ItemRows
from coawilda.datasets.nested import flatten
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.table import Table
from coawilda.errors import InputError

_ONLY_OF_ITEMS = ("handle", "url_handle", "is_hidden", "visibility_in_catalog", "regular_price")


def load(source: Any, interactions: Any, items: Any, options: ReadOptions) -> tuple[ItemRows, InteractionRows]:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    logs, catalogues, unsorted, unread = _of_one_kind(interactions, 0), _of_one_kind(items, 1), [], []
    for path in map(Path, _several(source)):
        named_logs, named_items, rest = files_of(path) if path.is_dir() else ([], [], [])
        logs += named_logs if interactions is None else []
        catalogues += named_items if items is None else []
        if named_logs or (path.is_dir() and interactions is not None):
            unread += [entry.name for entry in rest]
        else:
            unsorted += rest if named_items else [path]
    if not logs + catalogues + unsorted:
        raise InputError("give a SOURCE, or files with --interactions and --items")

    database, chosen, names = Database(), chosen_columns(options), list[str]()
    catalogue = ItemRows(database, ITEMS, options)
    log = InteractionRows(database, INTERACTIONS | ({} if catalogues else DESCRIPTIONS), options)
    for sources, rows in ((catalogues, catalogue), (logs, log), (unsorted, None)):
        for name, table in _tables(database, sources, options):
            with _naming(name):
                flatten(database, table)
                names += [column for column in table.columns if column not in names]
                # A file that came with no flag holds interactions, unless it is plainly a catalogue.
                is_items = is_named(Path(name), "|".join(ITEM_FILES)) or among(table.columns, _ONLY_OF_ITEMS)
                guess = catalogue if is_items and "user" not in match(INTERACTIONS, table.columns, chosen) else log
                (rows or guess).add(name, table)
    for field, wanted in chosen.items():
        if absent := [name for name in wanted if name != "none" and not among(names, [name])]:
            raise InputError(f"{flag(field)} {shown(absent[0])} is none of the columns {listed(names)}")
    with _naming("items"):
        catalogue.sort()
    with _naming("interactions"):
        log.sort(catalogue)
    if not catalogue.count + log.count:
        raise InputError("the data set has columns but no rows")
    log.say(unread, f"not read from the folder: {listed(unread)}")
    return catalogue, log


def _tables(database: Database, sources: list[Any], options: ReadOptions) -> Iterator[tuple[str, Table]]:
    files: dict[Path, tuple[Path, dict[str, str]]] = {}  # one that is named twice is read once
    for source in sources:
        if isinstance(source, str | PathLike):
            with _naming(str(source)):
                files |= {file[0].resolve(): file for file in files_in(Path(source))}
        else:
            yield "a data frame", open_frame(database, source)
    for path, partitions in files.values():
        with _naming(str(path)):
            tables = list(open_file(database, path, options))
        # A workbook may have a sheet of notes or totals beside its data.
        for table in [t for t in tables if "item" in match(ITEMS, t.columns, chosen_columns(options))] or tables[:1]:
            table.columns |= {key: literal(text) for key, text in partitions.items() if not among(table.columns, [key])}
            yield str(path), table


def _of_one_kind(sources: Any, kind: int) -> list[Any]:
    """A folder gives all its files, except those named for the other kind: 0 is interactions, and 1 items."""
    found = []
    for source in _several(sources):
        named = files_of(Path(source)) if isinstance(source, str | PathLike) and Path(source).is_dir() else ([], [], [])
        found += (named[1 - kind] and named[kind] + named[2]) or [source]
    return found


def _several(sources: Any) -> list[Any]:
    return [] if sources is None else list(sources) if isinstance(sources, list | tuple) else [sources]


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, duckdb.Error, OSError, EOFError, zlib.error, CalamineError) as error:
        cause = str(error).partition("\n")[0].removeprefix("Invalid Input Error: ")
        raise InputError(f"{name}: {'' if isinstance(error, InputError) else 'cannot be read: '}{cause}") from None
