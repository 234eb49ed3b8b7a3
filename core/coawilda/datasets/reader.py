"""The one way in for data sets: files and frames become a `Stream`."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Unpack

import duckdb

from coawilda.datasets.columns import DESCRIBED_INTERACTIONS, INTERACTIONS, ITEMS, Columns, Kind
from coawilda.datasets.database import Database, literal
from coawilda.datasets.files import files_of
from coawilda.datasets.formats import open_file, open_frame
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.rows import Rows
from coawilda.datasets.stream import Stream, StreamEvent, place_in_time
from coawilda.datasets.table import counted, listed, shown
from coawilda.errors import InputError
from coawilda.events import Interaction, Item

ITEMS_AT_ONCE = 2_048
INTERACTIONS_AT_ONCE = 32_768

_DESCRIPTION = ("title", "text", "categories")
_NO_CATEGORY = "('', '(no genres listed)')"  # the second is MovieLens's


def read_stream(
    source: str | PathLike[str] | None = None,
    *,
    interactions: object = None,
    items: object = None,
    **options: Unpack[ReadOptions],
) -> Stream:
    """Reads a data set, checks it and puts it in time order.

    `source` is a stream folder, a MovieLens folder or a file of interactions. `interactions` and `items` are each a
    path or a data frame, and replace what a folder holds. Raises `InputError` where the reading is in doubt.
    """
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"read_stream() got an unexpected keyword argument {min(unknown)!r}")
    if source is not None:
        if interactions is not None and not Path(source).is_dir():
            raise InputError(f"{source} is not a folder; give the interactions as SOURCE or with --interactions")
        found_interactions, found_items = files_of(Path(source))
        interactions = found_interactions if interactions is None else interactions
        items = found_items if items is None else items
    if interactions is None and items is None:
        raise InputError("give a SOURCE, or files with --interactions and --items")
    return _Reader(options).read(interactions, items)


class _Reader:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._columns = Columns(options)
        self._database = Database()
        self._column_names: list[str] = []
        self._notes: list[str] = []
        self._items: str | None = None  # sorted tables, with an event's fields in order
        self._interactions: str | None = None

    def read(self, interactions: object, items: object) -> Stream:
        if items is not None:
            with self._rows(items, ITEMS) as rows:
                self._items = self._sort_items(rows)
        if interactions is not None:
            with self._rows(interactions, DESCRIBED_INTERACTIONS if items is None else INTERACTIONS) as rows:
                self._interactions = self._sort_interactions(rows)
                if rows.fields.keys() & _DESCRIPTION:
                    self._items = self._gather_items(rows)
        for flag, name in self._columns.absent(self._column_names):
            raise InputError(f"{flag} {shown(name)} is none of the columns {listed(self._column_names)}")
        counts = [self._database.count(table) if table else 0 for table in (self._items, self._interactions)]
        if not any(counts):
            raise InputError("the data set has columns but no rows")
        if all(counts):
            self._note_unlisted_items()
        return Stream(self._events, items=counts[0], interactions=counts[1], notes=self._notes)

    @contextmanager
    def _rows(self, source: object, kind: Kind) -> Iterator[Rows]:
        """Opens a file or a frame, and names it in any error."""
        path = Path(source) if isinstance(source, str | PathLike) else None
        try:
            if path is None:
                table = open_frame(self._database, source)
            else:
                table = open_file(self._database, path, kind, self._options)
            self._column_names += table.columns
            rows = Rows(self._database, table, kind, self._options)
            self._notes.append(f"{kind.name}: {path} ({table.format})" if path else f"{kind.name}: {table.format}")
            self._notes += [f"  {note}" for note in rows.notes]
            yield rows
            rows.drop()
        except (InputError, duckdb.Error) as error:
            cause = str(error).partition("\n")[0].removeprefix("Invalid Input Error: ")
            raise InputError(f"{path or kind.name}: {cause}") from None

    def _sort_interactions(self, rows: Rows) -> str:
        default_type = literal(self._options.get("default_type", "view").lower())
        types = self._database.store(  # they are few, so each is tidied once
            f"""SELECT type AS written, coalesce(nullif(lower(nfc_normalize(trim(type))), ''), {default_type}) AS name,
                count(*) AS uses
            FROM {rows.usable} GROUP BY type"""
        )
        names = self._database.run(f"SELECT name FROM {types} GROUP BY name ORDER BY sum(uses) DESC, name LIMIT 31")
        self._notes.append(f"  types: {listed([name for (name,) in names])}")
        return self._database.store(
            f"""SELECT user, item, seconds, name {", event_id" if "event_id" in rows.fields else ""}
            FROM {rows.usable} JOIN {types} ON type IS NOT DISTINCT FROM written ORDER BY seconds, position"""
        )

    def _sort_items(self, rows: Rows) -> str:
        # Anything that is not plainly false hides an item: showing it by mistake does more harm.
        hidden = "coalesce(lower(hidden) NOT IN ('false', 'f', 'no', 'n', '0', '0.0'), false)"
        metadata = """CASE
            WHEN metadata IS NULL OR (json_valid(metadata) AND starts_with(metadata, '{')) THEN metadata
            ELSE json_object('metadata', metadata)::VARCHAR END"""
        return self._database.store_sorted(
            f"{_described()}, seconds, expiry, {hidden} AS hidden, {metadata} AS metadata",
            rows.usable,
            size="strlen(concat(item, title, text, categories, metadata))",
        )

    def _gather_items(self, rows: Rows) -> str:
        """Undated items, each with its most frequent description: a shop's rows also say `damaged` or `check`."""
        items = self._database.store(
            f"""WITH descriptions AS (
                SELECT item, title, text, categories, count(*) AS uses, min(position) AS position
                FROM {rows.usable} GROUP BY ALL
            )
            SELECT {_described()} FROM descriptions
            QUALIFY row_number() OVER (
                PARTITION BY item ORDER BY coalesce(title, text) IS NULL, uses DESC, position
            ) = 1
            ORDER BY md5(item)"""  # the order of first use would tell a model which items come next
        )
        self._notes.append(f"  {counted(self._database.count(items), 'item')} described in the same rows, placed first")
        return items

    def _note_unlisted_items(self) -> None:
        count, example = self._database.row(
            f"SELECT count(*), min(item) FROM {self._interactions} ANTI JOIN {self._items} USING (item)"
        )
        if count:
            self._notes.append(f"  {counted(count, 'row')} with an item that is not listed, such as {shown(example)}")

    def _events(self) -> Iterator[StreamEvent]:
        items = chain.from_iterable(
            map(Item, ids, titles, texts, (tuple(names) for names in categories), *rest)
            for ids, titles, texts, categories, *rest in self._database.columns(self._items, ITEMS_AT_ONCE)
        )
        interactions = chain.from_iterable(
            map(Interaction, *columns) for columns in self._database.columns(self._interactions, INTERACTIONS_AT_ONCE)
        )
        return heapq.merge(items, interactions, key=place_in_time)


def _described() -> str:
    """SQL for the first four fields of an `Item`."""
    names = "list_transform(coalesce(categories::JSON::VARCHAR[], []), lambda name: nfc_normalize(trim(name)))"
    kept = f"list_filter({names}, lambda name, i: name NOT IN {_NO_CATEGORY} AND list_position({names}, name) = i)"
    title, text = (f"nfc_normalize(coalesce({field}, ''))" for field in ("title", "text"))
    return f"item, {title} AS title, {text} AS text, {kept} AS categories"
