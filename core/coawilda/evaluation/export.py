"""Per-event ranks as a file."""

import csv
import json
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from coawilda.data.cells import to_cell
from coawilda.errors import InputError
from coawilda.evaluation.result import Result
from coawilda.evaluation.scores import Scores


def check_ranks_path(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise InputError(f"ranks are written as .csv or .jsonl, which {path} is not")


def write_ranks(results: Iterable[Result | Scores], file: str | PathLike[str]) -> None:
    """JSON Lines holds ids exactly. CSV puts an apostrophe before those that a spreadsheet would change or run."""
    path = Path(file)
    check_ranks_path(path)
    if path.suffix.lower() == ".jsonl":
        with path.open("w", encoding="utf-8") as lines:
            lines.writelines(json.dumps(row) + "\n" for row in _rows(results))
        return
    with path.open("w", encoding="utf-8-sig", newline="") as sheet:  # Excel takes the mark to mean UTF-8
        writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)  # some locales split unquoted cells at semicolons
        for number, row in enumerate(_rows(results)):
            if number == 0:
                writer.writerow(row)
            writer.writerow(map(to_cell, row.values()))


def _rows(results: Iterable[Result | Scores]) -> Iterator[dict[str, Any]]:
    for result in results:
        columns = result.columns()
        for values in zip(*columns.values(), strict=True):
            yield {"model": result.model} | dict(zip(columns, values, strict=True))
