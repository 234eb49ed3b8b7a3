"""Finds a data set's files."""

import re
from itertools import pairwise
from pathlib import Path

from coawilda.errors import InputError

_DATA = r"(?!readme|licen[cs]e).*\.(csv|tsv|txt|jsonl|ndjson|json|parquet|pq|xlsx|xls|ods|inter|item|data|dat|gz)"
_INTERACTIONS = (r"interactions([-_. ].*)?", r"u\.data", r"ratings?\..*", r".*\.inter", r"(events|feedback)([-_. ].*)?")
ITEM_FILES = (r"items\..*", r".*\.item", r"movies?\..*", r"(items|products|articles|catalog(ue)?|wc-product)[-_. ].*")


def files_in(source: Path) -> list[tuple[Path, dict[str, str]]]:
    """A file, the data files under a folder, or a glob's matches; each with its `type=like` folders below `source`."""
    root = next(path for path in (source, *source.parents) if path.exists())
    found = []
    for match in [source] if source == root else sorted(root.glob(str(source.relative_to(root)))):
        for path in sorted(path for path in match.rglob("*") if is_named(path, _DATA)) if match.is_dir() else [match]:
            parts = path.relative_to(root).parts  # Spark, macOS and Excel leave files of their own beside the data
            is_data = path.is_file() and path.stat().st_size and not any(part[0] in "_.~" for part in parts)
            if is_data or path == source:
                found.append((path, dict(part.split("=", 1) for part in parts[:-1] if "=" in part)))
    if not found:
        cause = "holds no data files; name them with --interactions and --items"
        raise InputError(cause if source == root else "no such file or folder")
    return found


def files_of(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """The entries that have the usual names for interactions, those for items, and the rest."""
    entries = sorted(path for path in folder.iterdir() if path.is_dir() or is_named(path, _DATA))
    logs, items = (
        next(filter(None, ([path for path in entries if is_named(path, name)] for name in names)), [])
        for names in (_INTERACTIONS, ITEM_FILES)
    )
    for first, second in (*pairwise(logs), *pairwise(items)):
        if len({Path(path.name.removesuffix(".gz")).stem for path in (first, second)}) == 1:
            raise InputError(f"{folder} holds both {first.name} and {second.name}; name the one to read")
    return logs, items, [path for path in entries if path not in logs + items and path.name[0] not in "._"]


def is_named(path: Path, pattern: str) -> bool:
    return re.fullmatch(rf"({pattern})(\.gz)?", path.name, re.IGNORECASE) is not None
