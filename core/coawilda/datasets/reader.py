"""Reads a data set."""

from pathlib import Path
from typing import Any, Unpack

import duckdb

from coawilda.datasets.options import ReadOptions
from coawilda.datasets.stream import Stream, StreamEvent
from coawilda.errors import InputError
from coawilda.events import Interaction, Item


def read_stream(
    source: str | Path | None = None,
    *,
    interactions: object = None,
    items: object = None,
    **options: Unpack[ReadOptions],
) -> Stream:
    """Reads a stream folder."""
    if source is None or not Path(source, "items.csv").exists():
        raise InputError(f"{source} is not a stream folder")
    events: list[StreamEvent] = [
        Item(item_id, title or "", text or "", tuple(filter(None, (categories or "").split("|"))), float(time))
        for item_id, time, title, text, categories in _rows(Path(source, "items.csv"))
    ]
    for user_id, item_id, time, kind in _rows(Path(source, "interactions.csv")):
        events.append(Interaction(user_id, item_id, float(time), kind))
    return Stream.from_events(events)


def _rows(path: Path) -> list[tuple[Any, ...]]:
    return duckdb.read_csv(str(path), header=True, all_varchar=True).fetchall() if path.exists() else []
