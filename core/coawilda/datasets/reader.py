"""The way in for data sets in files and data frames."""

import heapq
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

import duckdb
from python_calamine import CalamineError

from coawilda.data.messages import listed, shown
from coawilda.datasets.columns import DESCRIPTIONS, INTERACTIONS, ITEMS, among, chosen_columns, flag, match
from coawilda.datasets.database import Database, literal
from coawilda.datasets.files import ITEM_FILES, Sources, files_in, is_named, sort_sources
from coawilda.datasets.formats import open_file, open_frame
from coawilda.datasets.interactions import InteractionRows
from coawilda.datasets.items import ItemRows
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.stream import Stream, place_in_time
from coawilda.datasets.table import Table
from coawilda.errors import InputError

_ONLY_OF_ITEMS = ("handle", "url_handle", "is_hidden", "visibility_in_catalog", "regular_price")


def read_stream(
    source: object = None, *, interactions: object = None, items: object = None, **options: Unpack[ReadOptions]
) -> Stream:
    """Reads a data set, checks it and puts it in time order. Raises `InputError` where the reading is in doubt.

    Each argument is a file, a folder, a glob pattern or a list of them. `interactions` and `items` may also be data
    frames, and replace what a folder given as `source` holds.
    """
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    logs, catalogues, unsorted, unread = sort_sources(source, interactions, items)
    database, chosen, names = Database(), chosen_columns(options), list[str]()
    catalogue = ItemRows(database, ITEMS, options)
    log = InteractionRows(database, INTERACTIONS | ({} if catalogues else DESCRIPTIONS), options)
    for sources, rows in ((catalogues, catalogue), (logs, log), (unsorted, None)):
        for name, table in _tables(database, sources, options):
            with _naming(name):
                table.flatten()
                names += [column for column in table.columns if column not in names]
                # A file that came with no flag holds interactions, unless it is plainly a catalogue.
                is_items = is_named(Path(name), "|".join(ITEM_FILES)) or among(table.columns, _ONLY_OF_ITEMS)
                guess = catalogue if is_items and "user" not in match(INTERACTIONS, table.columns, chosen) else log
                (rows or guess).add(name, table)
    for field, wanted in chosen.items():
        if absent := [name for name in wanted if name != "none" and not among(names, [name])]:
            raise InputError(f"{flag(field)} {shown(absent[0])} is none of the columns {listed(names)}")
    if catalogue.fields:
        with _naming("items"):
            catalogue.sort()
    if log.fields:
        with _naming("interactions"):
            log.sort(catalogue)
    if not catalogue.count + log.count:
        raise InputError("the data set has columns but no rows")
    log.say(unread, f"not read from the folder: {listed(unread)}")
    return Stream(
        lambda: heapq.merge(catalogue, log, key=place_in_time),
        items=catalogue.count,
        interactions=log.count,
        notes=catalogue.notes + log.notes,
        catalogue_fields=catalogue.fields,
        skipped=any("no item id" not in note for note in catalogue.skipped),
    )


def _tables(database: Database, sources: Sources, options: ReadOptions) -> Iterator[tuple[str, Table]]:
    files: dict[Path, tuple[Path, dict[str, str]]] = {}  # one that is named twice is read once
    for source, entries in sources:
        if isinstance(source, Path):
            with _naming(str(source)):
                files |= {file[0].resolve(): file for file in files_in(source, entries)}
        else:
            yield "a data frame", open_frame(database, source)
    for path, partitions in files.values():
        with _naming(str(path)):
            tables = list(open_file(database, path, options))
        # A workbook may have a sheet of notes or totals beside its data.
        for table in [t for t in tables if "item" in match(ITEMS, t.columns, chosen_columns(options))] or tables[:1]:
            table.columns |= {key: literal(text) for key, text in partitions.items() if not among(table.columns, [key])}
            yield str(path), table


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, duckdb.Error, OSError, EOFError, zlib.error, CalamineError) as error:
        cause = str(error).partition("\n")[0].removeprefix("Invalid Input Error: ")
        raise InputError(f"{name}: {'' if isinstance(error, InputError) else 'cannot be read: '}{cause}") from None
