"""Prints tables."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from coawilda_app.report.tables import Table

_UNLIMITED = 10_000  # columns: rich would cut digits off to fit a narrow terminal


def print_tables(tables: Iterable[Table]) -> None:
    console, unwrapped = Console(highlight=False), Console(highlight=False, width=_UNLIMITED)
    for table in tables:
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for number, name in enumerate(table.columns):
            grid.add_column(_text(name), justify="right" if number else "left")
        for row in table.rows:
            grid.add_row(*map(_text, row))
        console.print()
        console.print(_text(table.title), style="bold")
        unwrapped.print(grid)
        if table.note:
            console.print(_text(table.note), style="dim")


def _text(text: str) -> Text:
    """Neither rich's markup nor the terminal's."""
    return Text(text if text.isprintable() else repr(text))
