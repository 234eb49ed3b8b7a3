"""Finds a data set's files."""

import re
from collections.abc import Iterator
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

from coawilda.errors import InputError

_DATA = r"(?!readme|licen[cs]e).*\.(csv|tsv|txt|jsonl|ndjson|json|parquet|pq|xlsx|xls|ods|inter|item|data|dat|gz)"
_INTERACTIONS = (r"interactions([-_. ].*)?", r"u\.data", r"ratings?\..*", r".*\.inter", r"(events|feedback)([-_. ].*)?")
ITEM_FILES = (r"items\..*", r".*\.item", r"movies?\..*", r"(items|products|articles|catalog(ue)?|wc-product)[-_. ].*")

Sources = list[tuple[Any, list[Path]]]  # each path, glob or frame; with a folder, its entries to read, if not all


def sort_sources(source: Any, interactions: Any, items: Any) -> tuple[Sources, Sources, Sources, list[str]]:
    """The sources of interactions, those of items, those that may be either, and the names of files left unread."""
    logs, catalogues, unsorted, unread = Sources(), Sources(), Sources(), []
    for given, named_logs, named_items, rest in _with_entries(interactions):
        logs += [(given, named_items and named_logs + rest)]
    for given, named_logs, named_items, rest in _with_entries(items):
        catalogues += [(given, named_logs and named_items + rest)]
    for given, named_logs, named_items, rest in _with_entries(source):
        logs += [(given, named_logs)] if named_logs and interactions is None else []
        catalogues += [(given, named_items)] if named_items and items is None else []
        if named_logs or (interactions is not None and given.is_dir()):
            unread += [entry.name for entry in rest]
        elif rest or not named_items:
            unsorted += [(given, named_items and rest)]
    if not logs + catalogues + unsorted:
        raise InputError("give a SOURCE, or files with --interactions and --items")
    return logs, catalogues, unsorted, unread


def files_in(source: Path, entries: list[Path]) -> list[tuple[Path, dict[str, str]]]:
    """A file, the data files under a folder, or a glob's matches; each with its `type=like` folders below `source`."""
    root = next(path for path in (source, *source.parents) if path.exists())
    found = []
    for match in (entries or [source]) if source == root else sorted(root.glob(str(source.relative_to(root)))):
        for path in sorted(path for path in match.rglob("*") if is_named(path, _DATA)) if match.is_dir() else [match]:
            parts = path.relative_to(root).parts  # Spark, macOS and Excel leave files of their own beside the data
            is_data = path.is_file() and path.stat().st_size and not any(part[0] in "_.~" for part in parts)
            if is_data or path == source:
                found.append((path, dict(part.split("=", 1) for part in parts[:-1] if "=" in part)))
    if not found:
        cause = "holds no data files; name them with --interactions and --items"
        raise InputError(cause if source == root else "no such file or folder")
    return found


def _with_entries(sources: Any) -> Iterator[tuple[Any, list[Path], list[Path], list[Path]]]:
    """Each path or frame. With a folder come its entries: those named for interactions, for items, and the rest."""
    for source in sources if isinstance(sources, list | tuple) else [] if sources is None else [sources]:
        source = Path(source) if isinstance(source, str | PathLike) else source
        inside = source.iterdir() if isinstance(source, Path) and source.is_dir() else ()
        entries = sorted(path for path in inside if path.is_dir() or is_named(path, _DATA))
        logs, items = (
            next(filter(None, ([path for path in entries if is_named(path, name)] for name in names)), [])
            for names in (_INTERACTIONS, ITEM_FILES)
        )
        for first, second in (*pairwise(logs), *pairwise(items)):
            if len({Path(path.name.removesuffix(".gz")).stem for path in (first, second)}) == 1:
                raise InputError(f"{source} holds both {first.name} and {second.name}; name the one to read")
        yield source, logs, items, [path for path in entries if path not in logs + items and path.name[0] not in "._"]


def is_named(path: Path, pattern: str) -> bool:
    return re.fullmatch(rf"({pattern})(\.gz)?", path.name, re.IGNORECASE) is not None
