"""`coawilda evaluate`."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coawilda.datasets.stream import Stream
from coawilda_app.cli.scoring import (
    OUTPUT,
    SCORING,
    AsJson,
    Assignments,
    Every,
    Start,
    check_writable,
    chosen_configs,
    parse_assignments,
    progress_bar,
)
from coawilda_app.cli.source import with_stream

if TYPE_CHECKING:
    from coawilda.evaluation import Protocol


class ProtocolName(StrEnum):
    ONLINE = "online"
    PAPER = "paper"


def _option(panel: str, metavar: str, text: str, default: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=default)


@with_stream
def evaluate(
    stream: Stream,
    model: Annotated[list[str] | None, _option("Options", "NAME", "Repeat to compare several.", "blend")] = None,
    config: Annotated[list[Path] | None, _option("Options", "FILE", "As for `serve`. Repeat to compare.")] = None,
    assignments: Assignments = None,
    protocol: Annotated[
        ProtocolName, _option(SCORING, "online|paper", "The paper's is 20/30/50, and ranks among all items.", True)
    ] = ProtocolName.ONLINE,
    start: Start = 0.5,
    every: Every = 1,
    top: Annotated[list[int] | None, _option(SCORING, "N", "A length of list, beside 5, 10, 50 and 100.")] = None,
    sample: Annotated[
        str | None, _option(SCORING, "N|all", "Events for coverage and DCG over all items.", "one in 50")
    ] = None,
    as_json: AsJson = False,
    report: Annotated[Path | None, _option(OUTPUT, "FILE.html", "Write a page with plots.")] = None,
    ranks: Annotated[Path | None, _option(OUTPUT, "FILE", "Write each event's rank, as .csv or .jsonl.")] = None,
) -> None:
    """Score models on a data set. Each event is first ranked, then learned."""
    from coawilda import evaluation
    from coawilda.evaluation.drifts import find_drifts
    from coawilda.evaluation.export import check_ranks_path
    from coawilda_app.report import page, tables, terminal

    for path in filter(None, (report, ranks)):
        check_writable(path)
    if ranks:
        check_ranks_path(ranks)
    configs, settings = chosen_configs(model, config), parse_assignments(assignments)
    chosen = _protocol(protocol, sample, start=start, every=every, top=tuple(top or ()))
    with progress_bar() as on_progress:
        results = evaluation.evaluate(stream, configs, settings=settings, protocol=chosen, on_progress=on_progress)

    if as_json:
        typer.echo(json.dumps([result.summary() for result in results], indent=2))
    else:
        terminal.print_tables([*tables.comparison(results), tables.lengths(results), *tables.groups(results)])
    if ranks:
        evaluation.write_ranks(results, ranks)
    if report:
        drifts = find_drifts(stream, results[0].config)
        report.write_text(page.ranking_page(results, drifts, stream.describe()), encoding="utf-8", errors="replace")


def _protocol(name: ProtocolName, sample: str | None, **fields: Any) -> "Protocol":
    from coawilda.evaluation import Protocol

    if sample is not None:
        fields["sample"] = int(sample) if sample.isdecimal() else sample
    return replace(Protocol.paper() if name is ProtocolName.PAPER else Protocol(), **fields)
