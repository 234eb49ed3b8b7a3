"""Finds a data set's files, and opens them."""

import gzip
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from coawilda.errors import InputError

_RATINGS = ("user_id", "item_id", "rating", "timestamp")
_GENRES = """unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror
    Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905

_EXTENSION = r"\.(csv|tsv|txt|jsonl|ndjson|json|parquet)"
_INTERACTIONS_FILES = (f"interactions{_EXTENSION}", r"u\.data", r"ratings\.dat", f"ratings?{_EXTENSION}")
_ITEMS_FILES = (f"items{_EXTENSION}", r"u\.item", r"movies\.dat", f"movies?{_EXTENSION}")


@dataclass(frozen=True)
class Layout:
    """A published format that has no header and no quoting."""

    name: str
    separator: str
    columns: Sequence[str]
    encoding: str = "utf-8"
    category_flags: Sequence[str] = ()  # further columns, each 1 for the items in that category


_LAYOUTS = {
    r"u\.data|u[1-5ab]\.(base|test)": Layout("MovieLens 100K", "\t", _RATINGS),
    r"u\.item": Layout("MovieLens 100K", "|", ("item_id", "title", "release_date", "video", "url"), "latin-1", _GENRES),
    r"ratings\.dat": Layout("MovieLens 1M or 10M", "::", _RATINGS),
    r"movies\.dat": Layout("MovieLens 1M or 10M", "::", ("item_id", "title", "genres")),
}


def layout_of(path: Path) -> Layout | None:
    layout = next((layout for name, layout in _LAYOUTS.items() if _is_named(path, name)), None)
    if layout and path.with_name("users.dat").exists():  # only 1M has that file, and 10M is in UTF-8
        return replace(layout, encoding="latin-1")
    return layout


def files_of(source: Path) -> tuple[Path | None, Path | None]:
    """The interactions and the items that a folder or a single file holds."""
    if not source.is_dir():
        return source, None
    interactions, items = _find(source, _INTERACTIONS_FILES), _find(source, _ITEMS_FILES)
    if not interactions and not items:
        raise InputError(
            f"{source} holds no interactions.csv, items.csv or MovieLens files; "
            "name the files with --interactions and --items"
        )
    return interactions, items


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _find(folder: Path, names: Sequence[str]) -> Path | None:
    for name in names:
        found = sorted(path for path in folder.iterdir() if _is_named(path, name))
        if len(found) > 1:
            raise InputError(
                f"{folder} holds both {found[0].name} and {found[1].name}; choose with --interactions and --items"
            )
        if found:
            return found[0]
    return None


def _is_named(path: Path, pattern: str) -> bool:
    return re.fullmatch(rf"({pattern})(\.gz)?", path.name, re.IGNORECASE) is not None
