"""The SOURCE argument and the reader's flags, shared by every command that takes a data set."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coawilda.datasets.options import DateOrder

if TYPE_CHECKING:
    from coawilda.datasets.stream import Stream


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False)


def _arguments(
    source: Annotated[
        Path | None,
        typer.Argument(metavar="SOURCE", help="A stream folder, a MovieLens folder, or a file of interactions."),
    ] = None,
    *,
    interactions: Annotated[Path | None, _flag("FILE", "Interactions as CSV, TSV, JSON Lines or Parquet.")] = None,
    items: Annotated[Path | None, _flag("FILE", "Items, in any of the same formats.")] = None,
    user_column: Annotated[list[str] | None, _flag("NAME", "Holds the user's id.")] = None,
    item_column: Annotated[list[str] | None, _flag("NAME", "Holds the item's id. Repeat if the files differ.")] = None,
    time_column: Annotated[list[str] | None, _flag("NAME", "Holds the time. Repeat if the files differ.")] = None,
    type_column: Annotated[list[str] | None, _flag("NAME", "Holds the type of interaction.")] = None,
    event_id_column: Annotated[list[str] | None, _flag("NAME", "Holds an id unique to each interaction.")] = None,
    title_column: Annotated[list[str] | None, _flag("NAME", "Holds the item's title.")] = None,
    text_column: Annotated[list[str] | None, _flag("NAME", "Holds the item's text. Repeat to join several.")] = None,
    categories_column: Annotated[list[str] | None, _flag("NAME", "Holds categories. Repeat to join several.")] = None,
    default_type: Annotated[str | None, _flag("TYPE", "For interactions that have none; otherwise view.")] = None,
    date_order: Annotated[DateOrder | None, _flag("dmy|mdy|ymd", "Settles dates such as 01/02/2024.")] = None,
    date_format: Annotated[str | None, _flag("FORMAT", "A strptime pattern, unix or spreadsheet.")] = None,
    encoding: Annotated[str | None, _flag("NAME", "Of text files that are not UTF-8: cp1252, utf-16...")] = None,
) -> None:
    """Only lends its signature: the arguments of `read_stream`, as typer wants them."""


def with_stream(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's `stream` parameter with SOURCE and the reader's flags."""
    reading = inspect.signature(_arguments).parameters
    own = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "stream"
    ]
    parameters = [*reading.values(), *own]

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in reading if (value := arguments.pop(name, None))}
        command(stream=_read(given), **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _read(arguments: dict[str, Any]) -> "Stream":
    from coawilda.datasets.reader import read_stream

    stream = read_stream(**arguments)
    typer.echo(stream.describe(), err=True)
    return stream
