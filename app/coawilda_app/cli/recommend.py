"""`coawilda recommend`."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from coawilda.errors import InputError
from coawilda_app.cli.remote import DEFAULT_URL, Key, Url, connected, progress_bar
lazy from coawilda_app.client import Recommendations
lazy from coawilda_app.replay.lists import fetch_lists, write_lists


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="List options", show_default=False)


def recommend(
    output: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .csv, .jsonl or .parquet.")],
    all_users: Annotated[bool, typer.Option("--all-users", help="Every user that the service knows.")] = False,
    user: Annotated[list[str] | None, typer.Option(metavar="ID", help="Or only this user. Repeatable.")] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    n: Annotated[int | None, _option("N", "The length of each list; by default 10.", "--n", "-n")] = None,
    scenario: Annotated[str | None, _option("NAME", "A stored set of options.", "--scenario")] = None,
    filter_: Annotated[str | None, _option("JSON", 'Such as \'{"stock": {"$gt": 0}}\'.', "--filter")] = None,
    boost: Annotated[str | None, _option("JSON", "A list of filters, each with a factor.")] = None,
    pin: Annotated[str | None, _option("JSON", "A list of item ids, each with a position.")] = None,
    context: Annotated[str | None, _option("JSON", 'Such as \'{"device": "email"}\'.')] = None,
    distinct: Annotated[str | None, _option("ATTRIBUTE", "One item for each of its values.")] = None,
    category: Annotated[list[str] | None, _option("NAME", "Only items in this category. Repeatable.")] = None,
    exclude_category: Annotated[list[str] | None, _option("NAME", "No items in this category. Repeatable.")] = None,
    exclude: Annotated[list[str] | None, _option("ID", "Not this item. Repeatable.")] = None,
    include_seen: Annotated[bool | None, _option("", "Also what the user has had.", "--include-seen")] = None,
    only_seen: Annotated[bool | None, _option("", "Only what the user has had.", "--only-seen")] = None,
    seen_types: Annotated[list[str] | None, _option("TYPE", "What counts as having had an item. Repeatable.")] = None,
    diversity: Annotated[float | None, _option("X", "From 0, the best items, to 1, the least alike.")] = None,
    explore: Annotated[float | None, _option("X", "From 0, the model's best guess, to 1.")] = None,
    ranker: Annotated[str | None, _option("NAME", "model, trending, newest or external.")] = None,
    metadata: Annotated[bool | None, _option("", "Add titles, categories and the like.", "--metadata")] = None,
    explain: Annotated[bool | None, _option("", "Add why each item is listed.", "--explain")] = None,
) -> None:
    """Write users' lists from a running service to a file, for e-mails and the like."""
    if all_users == bool(user):
        raise InputError("pass either --all-users or --user")
    options = _parsed(filter=filter_, boost=boost, pin=pin, context=context)
    options.update(n=n, scenario=scenario, distinct=distinct, category=category, exclude_category=exclude_category)
    options.update(exclude=exclude, include_seen=include_seen, only_seen=only_seen, seen_types=seen_types)
    options.update(diversity=diversity, explore=explore, ranker=ranker, metadata=metadata, explain=explain)
    start, written = time.monotonic(), 0
    with connected(url, key) as client, progress_bar("Ranking", len(user) if user else client.stats().users) as advance:

        def lists() -> Iterator[Recommendations]:
            nonlocal written
            for batch in fetch_lists(client, user or client.users(), options):
                yield from batch
                written += len(batch)
                advance(len(batch))

        write_lists(lists(), output, metadata=bool(metadata), explain=bool(explain))
    typer.echo(f"wrote the lists of {written:,} users to {output} in {time.monotonic() - start:.1f} s")


def _parsed(**flags: str | None) -> dict[str, Any]:
    values = {}
    for name, text in flags.items():
        try:
            values[name] = None if text is None else json.loads(text)
        except ValueError as error:
            raise InputError(f"--{name} is not valid JSON: {error}") from None
    return values
