"""`coawilda evaluate`."""

import json
from typing import Annotated

import typer

from coawilda.datasets.stream import Stream
from coawilda_app.cli.source import with_stream


@with_stream
def evaluate(
    stream: Stream,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeat to compare several.")] = None,
    assignments: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter.")] = None,
    every: Annotated[int, typer.Option(metavar="N", min=1, help="Score one in N eligible events.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Score models on a data set: each event is ranked, then learned."""
    from coawilda import evaluation

    settings = {name: json.loads(value) for name, _, value in (text.partition("=") for text in assignments or ())}
    results = evaluation.evaluate(stream, model or None, settings=settings, protocol=evaluation.Protocol(every=every))
    if as_json:
        typer.echo(json.dumps([result.summary() for result in results], indent=2))
    else:
        typer.echo("\n".join(map(repr, results)))
