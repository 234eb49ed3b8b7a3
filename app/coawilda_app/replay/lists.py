"""Fetches many users' lists, and writes them to a file."""

import csv
import glob
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from coawilda.data.cells import to_cell
from coawilda.errors import InputError
from coawilda_app.client import Client, Recommendations

USERS_AT_ONCE = 500
_REQUESTS_AT_ONCE = 3  # the service ranks the next users while these are written

# The columns of a table, with their types in Parquet.
_COLUMNS = {
    "user_id": "VARCHAR",
    "rank": "INTEGER",
    "item_id": "VARCHAR",
    "score": "DOUBLE",
    "personalized": "BOOLEAN",
    "recommendation_id": "VARCHAR",
    "variant": "VARCHAR",
}
_METADATA = {"title": "VARCHAR", "categories": "VARCHAR[]", "attributes": "JSON", "metadata": "JSON"}
_EXPLANATION = {"explanation": "JSON"}


def fetch_lists(client: Client, user_ids: Iterable[str], options: Mapping[str, Any]) -> Iterator[list[Recommendations]]:
    """Batches of lists, in the order of `user_ids`."""
    users = iter(user_ids)
    pending: deque[Future[list[Recommendations]]] = deque()
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        while batch := list(islice(users, USERS_AT_ONCE)):
            pending.append(pool.submit(list, client.recommend_many(batch, **options)))
            if len(pending) == _REQUESTS_AT_ONCE:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def write_lists(lists: Iterable[Recommendations], path: Path, *, metadata: bool, explain: bool) -> None:
    """The file appears whole or not at all, so that a mailing never goes to half of the users."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(f"--output must end in .csv, .jsonl or .parquet, which {path} does not")
    if not path.parent.is_dir():
        raise InputError(f"--output is in {path.parent}, which is not a folder")
    columns = _COLUMNS | (_METADATA if metadata else {}) | (_EXPLANATION if explain else {})
    with tempfile.TemporaryDirectory(prefix=".coawilda-", dir=path.parent) as folder:
        write(lists, columns, draft := Path(folder) / "lists")
        draft.replace(path)


def _write_json_lines(lists: Iterable[Recommendations], _: Mapping[str, str], path: Path) -> None:
    with path.open("wb") as file:
        for answer in lists:
            fields = msgspec.to_builtins(answer)
            fields["items"] = [{name: v for name, v in item.items() if v is not None} for item in fields["items"]]
            del fields["cursor"]
            file.write(msgspec.json.encode({"user_id": answer.user_id} | fields) + b"\n")


def _write_csv(lists: Iterable[Recommendations], columns: Mapping[str, str], path: Path) -> None:
    # Excel needs the mark to know UTF-8, and in some countries it splits unquoted cells at semicolons.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(columns)
        writer.writerows(_rows(lists, columns, _csv_cell))


def _write_parquet(lists: Iterable[Recommendations], columns: Mapping[str, str], path: Path) -> None:
    with (lines := path.with_suffix(".jsonl")).open("wb") as file:
        for row in _rows(lists, columns, lambda value: value):
            file.write(msgspec.json.encode(dict(zip(columns, row, strict=True))) + b"\n")
    with duckdb.connect(config={"temp_directory": str(path.parent)}) as database:
        rows = database.read_json(glob.escape(str(lines)), columns=dict(columns), hive_partitioning=False)
        rows.write_parquet(str(path))


def _rows(
    lists: Iterable[Recommendations], columns: Mapping[str, str], cell: Callable[[Any], object]
) -> Iterator[tuple[object, ...]]:
    """A row for each listed item. An empty list still has one, since it may be a variant's."""
    details = list(columns)[len(_COLUMNS) :]
    for answer in lists:
        user = cell(answer.user_id)
        shared = answer.personalized, cell(answer.recommendation_id), cell(answer.variant)
        if not answer.items:
            yield user, None, None, None, *shared, *(None for _ in details)
        for rank, item in enumerate(answer.items, 1):
            yield user, rank, cell(item.item_id), item.score, *shared, *[cell(getattr(item, name)) for name in details]


def _csv_cell(value: object) -> object:
    return to_cell(value) if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()


_WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".ndjson": _write_json_lines, ".parquet": _write_parquet}
