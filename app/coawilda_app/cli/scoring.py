"""The flags and the progress bar that `evaluate`, `simulate` and `tune` share."""

import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

from coawilda.errors import InputError
lazy from coawilda.config import Config
lazy from coawilda_app.report.tables import Table
lazy from coawilda_app.report.terminal import print_tables
lazy from coawilda_app.settings import read_config

SCORING, OUTPUT = "What is scored", "Output"

Models = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Repeat to compare several.", show_default="blend")
]
ConfigFiles = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="As for `serve`. Repeat to compare.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A parameter (rate=0.1), one model's (factor.rate=0.1), or a setting (seed=1, topics.count=10).",
    ),
]
Every = Annotated[
    int, typer.Option(metavar="N", min=1, help="Score one in N of the eligible events.", rich_help_panel=SCORING)
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a page.", rich_help_panel=OUTPUT)]
AsJson = Annotated[bool, typer.Option("--json", help="Print every figure, as JSON.", rich_help_panel=OUTPUT)]


def chosen_configs(names: list[str] | None, files: list[Path] | None) -> list[Config]:
    """Each model under each file's settings. As in `serve`, another model does not inherit the file's parameters."""
    return [
        config if name == config.model else config.model_copy(update={"model": name, "params": {}})
        for config in [read_config(path) for path in files or ()] or [Config()]
        for name in names or [config.model]
    ]


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    """Values are as in a config file, except that a word needs no quotes."""
    settings = {}
    for assignment in assignments or ():
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not (name and equals):
            raise InputError(f"--set takes NAME=VALUE, not {assignment!r}")
        try:
            settings[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[name] = text
    return settings


def check_writable(path: Path) -> None:
    """A mistyped path should fail now, and not after the run."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def show(figures: object, tables: list[Table], as_json: bool) -> None:
    if as_json:
        typer.echo(msgspec.json.format(msgspec.json.encode(figures)))
    else:
        print_tables(tables)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """On stderr, if that is a terminal. What a user's model prints goes there too, to leave stdout to the results."""
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal)
    with redirect_stdout(sys.stderr), progress:
        task = progress.add_task("compiling", total=1)
        yield lambda label, done: progress.update(task, description=escape(label), completed=done)
