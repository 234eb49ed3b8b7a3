"""`coawilda simulate`."""

from typing import Annotated

import typer

from coawilda.datasets.stream import Stream
from coawilda_app.cli.scoring import (
    AsJson,
    Assignments,
    ConfigFiles,
    Models,
    Report,
    check_writable,
    chosen_configs,
    parse_assignments,
    progress_bar,
    show,
)
from coawilda_app.cli.source import with_stream
lazy from coawilda import evaluation
lazy from coawilda_app.cli import score_tables
lazy from coawilda_app.report import page

_GENERATED = "A generated news site: every article and reader is invented."


@with_stream
def simulate(
    stream: Stream | None = None,
    model: Models = None,
    config: ConfigFiles = None,
    assignments: Assignments = None,
    visits: Annotated[int, typer.Option(metavar="N", help="From a log, at most half of its likings.")] = 20_000,
    slots: Annotated[int, typer.Option(metavar="N", help="Items shown on each visit.")] = 5,
    clicks_only: Annotated[bool, typer.Option("--clicks-only", help="The site reports no impressions.")] = False,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Compare models with simple policies on a site whose visitors click only what they are shown.

    The site is built from SOURCE, or without one, generated.
    """

    if report:
        check_writable(report)
    if stream is None:
        typer.echo(_GENERATED, err=True)
    with progress_bar() as on_progress:
        scores = evaluation.simulate(
            stream,
            chosen_configs(model, config),
            settings=parse_assignments(assignments),
            visits=visits,
            slots=slots,
            impressions=not clicks_only,
            on_progress=on_progress,
        )
    tables = score_tables.simulation(scores)
    show([each.summary() for each in scores], tables, as_json)
    if report:
        page.write(report, page.tables_page("Simulation", tables, stream.describe() if stream else _GENERATED))
