"""Joins the commands, and turns a user's mistake into one line."""

from collections.abc import Callable
from functools import wraps

import typer

from coawilda.errors import InputError, NewerFormatError, SnapshotError
from coawilda_app.cli.demo import demo
from coawilda_app.cli.evaluate import evaluate
from coawilda_app.cli.recommend import recommend
from coawilda_app.cli.replay import replay
from coawilda_app.cli.serve import serve
from coawilda_app.cli.simulate import simulate
from coawilda_app.cli.sync import sync
from coawilda_app.cli.transfer import export_state, import_state
from coawilda_app.cli.tune import tune

app = typer.Typer(
    help="Real-time recommendations from item text and user interactions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which may hold keys
)


def _add(name: str, command: Callable[..., None]) -> None:
    @app.command(name)
    @wraps(command)
    def run(**arguments: object) -> None:
        try:
            command(**arguments)
        except (InputError, NewerFormatError, SnapshotError, OSError) as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(1) from None


_add("serve", serve)
_add("demo", demo)
_add("replay", replay)
_add("sync", sync)
_add("recommend", recommend)
_add("evaluate", evaluate)
_add("simulate", simulate)
_add("tune", tune)
_add("export", export_state)
_add("import", import_state)
