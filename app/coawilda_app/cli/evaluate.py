"""`coawilda evaluate`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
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
    show,
)
from coawilda_app.cli.source import with_stream

if TYPE_CHECKING:
    from coawilda.config import Config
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
    perplexity: Annotated[
        bool, typer.Option("--perplexity", help="Compare AWILDA with online LDA instead.", rich_help_panel=SCORING)
    ] = False,
    as_json: AsJson = False,
    report: Annotated[Path | None, _option(OUTPUT, "FILE.html", "Write a page with plots.")] = None,
    ranks: Annotated[Path | None, _option(OUTPUT, "FILE", "Write each event's rank, as .csv or .jsonl.")] = None,
) -> None:
    """Score models on a data set. Each event is first ranked, then learned."""
    from coawilda.evaluation.export import check_ranks_path
    from coawilda.evaluation.inputs import to_configs

    for path in filter(None, (report, ranks)):
        check_writable(path)
    if ranks:
        check_ranks_path(ranks)
    configs = to_configs(chosen_configs(model, config), parse_assignments(assignments))
    chosen = _protocol(protocol, sample, start=start, every=every, top=tuple(top or ()))
    if not perplexity:
        _compare_rankings(stream, configs, chosen, as_json, report, ranks)
    elif model or ranks or len(configs) > 1 or chosen != type(chosen)():
        raise InputError(
            "--perplexity compares two topic models, and takes only one --config, --set, --json and --report"
        )
    else:
        _compare_topics(stream, configs.popitem()[1], as_json, report)


def _compare_rankings(
    stream: Stream,
    configs: dict[str, "Config"],
    protocol: "Protocol",
    as_json: bool,
    report: Path | None,
    ranks: Path | None,
) -> None:
    from coawilda import evaluation
    from coawilda.evaluation.text import find_drifts
    from coawilda_app.report import page, tables

    with progress_bar() as on_progress:
        results = evaluation.evaluate(stream, configs, protocol=protocol, on_progress=on_progress)
    shown = [*tables.comparison(results), tables.lengths(results), *tables.groups(results)]
    show([result.summary() for result in results], shown, as_json)
    if ranks:
        evaluation.write_ranks(results, ranks)
    if report:
        page.write(report, page.ranking_page(results, find_drifts(stream, results[0].config), stream.describe()))


def _compare_topics(stream: Stream, config: "Config", as_json: bool, report: Path | None) -> None:
    from coawilda.evaluation.text import perplexities
    from coawilda_app.report import page, tables

    comparison = perplexities(stream, config)
    show(comparison, [tables.perplexity(comparison)], as_json)
    if report:
        page.write(report, page.perplexity_page(comparison, stream.describe()))


def _protocol(name: ProtocolName, sample: str | None, **fields: Any) -> "Protocol":
    from coawilda.evaluation import Protocol

    if sample is not None:
        fields["sample"] = int(sample) if sample.isdecimal() else sample
    return replace(Protocol.paper() if name is ProtocolName.PAPER else Protocol(), **fields)
