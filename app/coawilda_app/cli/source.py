"""The SOURCE argument and the reader's flags, shared by every command that takes a data set."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from coawilda.datasets.options import DateOrder
lazy from coawilda.datasets.reader import read_stream  # DuckDB is slow to import
lazy from coawilda.datasets.stream import Stream

type Command = Callable[..., None]
Names = list[str] | None  # typer cannot see a list through a `type` statement


def _flag(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False)


def _log_flags(
    source: Annotated[
        list[Path] | None, typer.Argument(metavar="SOURCE", help="Files, folders or glob patterns.", show_default=False)
    ] = None,
    *,
    interactions: Annotated[
        list[Path] | None, _flag("FILE", "Interactions: a file, folder or glob. Repeatable.")
    ] = None,
    user_column: Annotated[Names, _flag("NAME", "Holds the user's id.")] = None,
    session_column: Annotated[Names, _flag("NAME", "Stands in where the user's id is missing.")] = None,
    type_column: Annotated[Names, _flag("NAME", "Holds the type of interaction.")] = None,
    default_type: Annotated[
        str | None, _flag("TYPE", "For rows with no type: view, or purchase with a quantity.")
    ] = None,
    event_id_column: Annotated[Names, _flag("NAME", "Holds an id unique to each interaction.")] = None,
    rating_column: Annotated[Names, _flag("NAME", "Holds the user's rating.")] = None,
    rating_scale: Annotated[tuple[float, float] | None, _flag("LOW HIGH", "The scale of the file's ratings.")] = None,
    ratings_as_likes: Annotated[bool, _flag("", "Count every rating as liking.", "--ratings-as-likes")] = False,
    quantity_column: Annotated[Names, _flag("NAME", "Holds a quantity. One below 0 is a return.")] = None,
    value_column: Annotated[Names, _flag("NAME", "Holds the money that the row was worth.")] = None,
    context_column: Annotated[Names, _flag("NAME", "Holds context, such as a country. Repeatable.")] = None,
) -> None:
    """Only lends its signature: the arguments of `read_stream` that concern interactions, as typer wants them."""


def _item_flags(
    *,
    items: Annotated[list[Path] | None, _flag("FILE", "Items: a file, folder or glob. Repeatable.")] = None,
    item_column: Annotated[Names, _flag("NAME", "Holds the item's id. Repeat if the files differ.")] = None,
    time_column: Annotated[Names, _flag("NAME", "Holds the time. Repeat if the files differ.")] = None,
    title_column: Annotated[Names, _flag("NAME", "Holds the item's title.")] = None,
    text_column: Annotated[Names, _flag("NAME", "Holds the item's text. Repeat to join several.")] = None,
    categories_column: Annotated[Names, _flag("NAME", "Holds categories. Repeat to join several.")] = None,
    price_column: Annotated[Names, _flag("NAME", "Holds the price of one unit.")] = None,
    attribute_column: Annotated[Names, _flag("NAME", "Keep only these further columns as attributes.")] = None,
    date_order: Annotated[DateOrder | None, _flag("dmy|mdy|ymd", "Settles dates such as 01/02/2024.")] = None,
    date_format: Annotated[str | None, _flag("FORMAT", "A strptime pattern, unix or spreadsheet.")] = None,
    encoding: Annotated[str | None, _flag("NAME", "Of text files that are not UTF-8: cp1252, utf-16...")] = None,
) -> None:
    """Likewise for the arguments that a catalogue needs too."""


def with_stream(command: Command) -> Command:
    """Replaces a command's `stream` parameter with SOURCE and the reader's flags.

    If the parameter has a default, the command may be run with no files.
    """
    return _with_flags(
        command, {**inspect.signature(_log_flags).parameters, **inspect.signature(_item_flags).parameters}
    )


def with_catalogue(command: Command) -> Command:
    """Replaces a command's `stream` parameter with `--items`, which it requires, and the flags for reading them."""
    flags = dict(inspect.signature(_item_flags).parameters)
    flags["items"] = flags["items"].replace(default=inspect.Parameter.empty)
    return _with_flags(command, flags)


def _with_flags(command: Command, flags: Mapping[str, inspect.Parameter]) -> Command:
    own = dict(inspect.signature(command).parameters)
    is_optional = own.pop("stream").default is None
    parameters = [*flags.values(), *(flag.replace(kind=inspect.Parameter.KEYWORD_ONLY) for flag in own.values())]

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in flags if (value := arguments.pop(name, None))}
        command(stream=None if is_optional and not given else _read(given), **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _read(arguments: dict[str, Any]) -> Stream:
    stream = read_stream(**arguments)
    typer.echo(stream.describe(), err=True)
    return stream
