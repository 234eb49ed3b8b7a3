"""`coawilda evaluate`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda_app.cli.scoring import (
    OUTPUT,
    SCORING,
    AsJson,
    Assignments,
    ConfigFiles,
    Every,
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
lazy from coawilda.config import Config
lazy from coawilda.evaluation import Protocol
lazy from coawilda.evaluation.export import check_ranks_path
lazy from coawilda.evaluation.inputs import BASELINE, baseline_for, to_configs
lazy from coawilda.evaluation.text import find_drifts, perplexities
lazy from coawilda_app.cli import score_tables
lazy from coawilda_app.report import page, tables


class ProtocolName(StrEnum):
    ONLINE = "online"
    PAPER = "paper"
    LEAVE_ONE_OUT = "leave-one-out"
    SESSIONS = "sessions"


class _Output(NamedTuple):
    as_json: bool
    report: Path | None
    ranks: Path | None


def _option(panel: str, metavar: str, text: str, default: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=default)


@with_stream
def evaluate(
    stream: Stream,
    model: Models = None,
    config: ConfigFiles = None,
    baseline: Annotated[
        bool | None, typer.Option(help="Also score the trending list.", show_default="unless --model is given")
    ] = None,
    assignments: Assignments = None,
    protocol: Annotated[
        ProtocolName,
        _option(SCORING, "NAME", "online (test, then learn), paper (CoAWILDA's), leave-one-out or sessions.", True),
    ] = ProtocolName.ONLINE,
    start: Annotated[
        float | None, _option(SCORING, "SHARE", "Only learn this share of the interactions.", "0.5; for sessions, 0.9")
    ] = None,
    every: Every = 1,
    top: Annotated[list[int] | None, _option(SCORING, "N", "Another length of list to report.")] = None,
    sample: Annotated[
        str | None, _option(SCORING, "N|all", "Events for coverage and DCG over all items.", "one in 50")
    ] = None,
    perplexity: Annotated[
        bool, typer.Option("--perplexity", help="Compare AWILDA with online LDA instead.", rich_help_panel=SCORING)
    ] = False,
    as_json: AsJson = False,
    report: Report = None,
    ranks: Annotated[Path | None, _option(OUTPUT, "FILE", "Write each event's rank, as .csv or .jsonl.")] = None,
) -> None:
    """Score models on a data set. By default each event is first ranked, then learned."""
    for path in filter(None, (report, ranks)):
        check_writable(path)
    if ranks:
        check_ranks_path(ranks)
    configs = to_configs(chosen_configs(model, config), parse_assignments(assignments))
    first = next(iter(configs.values()))
    if perplexity:
        scoring = (protocol is not ProtocolName.ONLINE, start is not None, every > 1, top, sample)
        if model or baseline or ranks or len(configs) > 1 or any(scoring):
            raise InputError(
                "--perplexity compares two topic models, and takes only one --config, --set, --json and --report"
            )
        _compare_topics(stream, first, as_json, report)
        return

    if baseline or (baseline is None and not model):
        configs |= baseline_for(first)
    fields: dict[str, Any] = {"every": every, "top": tuple(top or ())} | ({} if start is None else {"start": start})
    output = _Output(as_json, report, ranks)
    if protocol in (ProtocolName.ONLINE, ProtocolName.PAPER):
        _test_then_learn(stream, configs, _protocol(protocol, sample, **fields), output)
    elif sample is not None or (protocol is ProtocolName.LEAVE_ONE_OUT and start is not None):
        raise InputError(f"--protocol {protocol} takes no {'--start' if sample is None else '--sample'}")
    else:
        _hold_out(stream, configs, protocol, fields, output)


def _test_then_learn(stream: Stream, configs: dict[str, Config], protocol: Protocol, output: _Output) -> None:
    with progress_bar() as on_progress:
        results = evaluation.evaluate(stream, configs, protocol=protocol, on_progress=on_progress)
    ordered = sorted(results, key=lambda result: result.model != BASELINE)  # tables compare the rest with the first
    slates = [result.slates for result in ordered if result.slates]
    slate_tables = score_tables.slates(slates) if slates else []
    shown = [*tables.comparison(ordered), *slate_tables, tables.lengths(ordered), *tables.groups(ordered)]
    show([result.summary() for result in results], shown, output.as_json)
    if output.ranks:
        evaluation.write_ranks(results, output.ranks)
    if output.report:
        drifts = find_drifts(stream, results[0].config)
        page.write(output.report, page.ranking_page(ordered, drifts, stream.describe(), more_tables=slate_tables))


def _hold_out(
    stream: Stream, configs: dict[str, Config], name: ProtocolName, fields: dict[str, Any], output: _Output
) -> None:
    score = evaluation.sessions if name is ProtocolName.SESSIONS else evaluation.leave_one_out
    with progress_bar() as on_progress:
        scores = score(stream, configs, on_progress=on_progress, **fields)
    ordered = sorted(scores, key=lambda each: each.model != BASELINE)
    tables = score_tables.held_out(name.capitalize(), ordered)
    show([each.summary() for each in scores], tables, output.as_json)
    if output.ranks:
        evaluation.write_ranks(scores, output.ranks)
    if output.report:
        page.write(output.report, page.tables_page("Evaluation", tables, stream.describe()))


def _compare_topics(stream: Stream, config: Config, as_json: bool, report: Path | None) -> None:
    comparison = perplexities(stream, config)
    show(comparison, [tables.perplexity(comparison)], as_json)
    if report:
        page.write(report, page.perplexity_page(comparison, stream.describe()))


def _protocol(name: ProtocolName, sample: str | None, **fields: Any) -> Protocol:
    if sample is not None:
        fields["sample"] = int(sample) if sample.isdecimal() else sample
    return replace(Protocol.paper() if name is ProtocolName.PAPER else Protocol(), **fields)
