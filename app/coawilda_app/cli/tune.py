"""`coawilda tune`."""

import os
from pathlib import Path
from typing import Annotated

import typer
lazy import tomli_w

from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda_app.cli.scoring import (
    OUTPUT,
    SCORING,
    AsJson,
    Assignments,
    Every,
    check_writable,
    chosen_configs,
    parse_assignments,
    progress_bar,
    show,
)
from coawilda_app.cli.source import with_stream
lazy from coawilda.evaluation import Protocol, tuning
lazy from coawilda.models.registry import model_class
lazy from coawilda_app.report import tables

_MOST_JOBS = 8  # by default: each holds a model, and a wide round learns little from earlier trials


@with_stream
def tune(
    stream: Stream,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model.", show_default="blend")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings to start from.")] = None,
    assignments: Assignments = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, help="How many settings to try.")] = 40,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Processes.", show_default=f"one a core, up to {_MOST_JOBS}")
    ] = None,
    start: Annotated[
        float, typer.Option(metavar="SHARE", help="Choose on what comes before this share.", rich_help_panel=SCORING)
    ] = 0.5,
    every: Every = 1,
    output: Annotated[Path, typer.Option(metavar="FILE", help="For --config.", rich_help_panel=OUTPUT)] = Path(
        "tuned.toml"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace that file.", rich_help_panel=OUTPUT)] = False,
    as_json: AsJson = False,
) -> None:
    """Search a model's parameters on an earlier part of a data set, and test the best on the later part."""
    check_writable(output)
    if output.exists() and not force:
        raise InputError(f"{output} exists: name another with --output, or replace it with --force")
    (base,) = chosen_configs([model] if model else None, [config] if config else None)
    with progress_bar() as on_progress:
        outcome = tuning.tune(
            stream,
            base,
            settings=parse_assignments(assignments),
            protocol=Protocol(start=start, every=every),
            trials=trials,
            jobs=jobs or min(os.cpu_count() or 1, _MOST_JOBS),
            on_progress=on_progress,
        )
    chosen = outcome.tuned.config
    # `serve --config` leaves what a file does not name as it was stored, so parameters at their defaults are named too.
    params = model_class(chosen.model).Params(**chosen.params).model_dump(mode="json", exclude_none=True)
    fields = {"model": chosen.model} | chosen.model_dump(exclude_defaults=True) | {"params": params}
    output.write_text(tomli_w.dumps(fields), encoding="utf-8")
    show(outcome.summary(), [tables.parameters(outcome), *tables.comparison([outcome.default, outcome.tuned])], as_json)
    typer.echo(f"wrote {output}, for `serve --config` and `evaluate --config`", err=True)
    if outcome.tuned.lead_over(outcome.default).value <= 0:
        typer.echo("it did no better than the defaults on the later events, so you may as well keep those", err=True)
