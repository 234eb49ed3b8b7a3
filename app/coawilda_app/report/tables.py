"""The tables that the terminal and the page share, as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from coawilda.evaluation import Result
from coawilda.topics.perplexity import SPAN, Comparison, Perplexities
lazy from coawilda.evaluation.tuning import Tuning

MISSING = "-"


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    note: str = ""


def comparison(results: Sequence[Result]) -> list[Table]:
    return [table for table in (_overview(results), _leads(results)) if table.rows]


def _overview(results: Sequence[Result]) -> Table:
    first = results[0]
    shown = {"dcg": "dcg, all items", "mrr": "mrr", "coverage@10": "coverage@10"}
    note = (
        f"{first['scored']:,} events scored, of {first['interactions']:,} interactions; "
        f"from {first.protocol.start * 100:g}% of the way on"
        + (f", one in {first.protocol.every:,}." if first.protocol.every > 1 else ".")
    )
    if 0 < first["sampled"] < first["scored"]:
        note += f" Coverage, and ranks past {first.protocol.cutoffs[-1]:,}, are from a sample of {first['sampled']:,}."
    if others := [f"{result.model} on {result['scored']:,}" for result in results if not first.is_paired_with(result)]:
        note += f" Other feedback weights choose other events, and so scored {', '.join(others)}."
    if any(result.config.model == "popularity" for result in results):
        note += " The popularity model ranks by counts of events. It is not the trending list, in which counts fade."
    rows = [
        [
            result.model,
            *_estimate(result.summary(), "dcg@100"),
            *(_figure(result.summary().get(name)) for name in shown),
            f"{result['events_per_s']:,.0f}",
        ]
        for result in results
    ]
    return Table("Quality", ["model", "dcg@100", "95% interval", *shown.values(), "events/s"], rows, note)


def _leads(results: Sequence[Result]) -> Table:
    first, *others = results
    rows = []
    for result in filter(first.is_paired_with, others):
        value, low, high = result.lead_over(first)
        verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
        rows.append([result.model, f"{value:+.4f}", f"{low:+.4f} to {high:+.4f}", verdict])
    note = "Paired event by event, which is sharper than whether two intervals overlap."
    return Table(f"Against {first.model}", ["model", "dcg@100", "95% interval", "verdict"], rows, note)


def lengths(results: Sequence[Result]) -> Table:
    protocol = results[0].protocol
    names = [f"recall@{cutoff}" for cutoff in protocol.cutoffs]
    names += [f"{name}@{cutoff}" for name in ("precision", "dcg") for cutoff in sorted({10, *protocol.top})]
    rows = [[result.model, *(_figure(result[name]) for name in names)] for result in results]
    return Table("By length of list", ["model", *names], rows)


def groups(results: Sequence[Result]) -> list[Table]:
    """The parts of the stream that are reported apart."""
    notes = {
        "new_items": ("New items", "Events on an item that nobody had interacted with"),
        "new_users": ("New users", "Events that were a user's first"),
        "validation": ("Validation", "Events before the start, ranked by the model frozen before the first of them"),
    }
    tables = []
    for key, (title, note) in notes.items():
        scored = [(result.model, part) for result in results if (part := result.summary().get(key)) and part["scored"]]
        if scored:
            rows = [[model, *_estimate(part, "dcg@100"), _figure(part["recall@10"])] for model, part in scored]
            columns = ["model", "dcg@100", "95% interval", "recall@10"]
            tables.append(Table(title, columns, rows, f"{note}: {scored[0][1]['scored']:,}."))
    return tables


def parameters(tuning: Tuning) -> Table:
    default, best, choosing = tuning.trials[0], tuning.best, tuning.choosing
    rows = [[name, str(value), str(best.params[name])] for name, value in default.params.items()]
    rows.append(["dcg@100 while choosing", _figure(default.dcg), _figure(best.dcg)])
    note = (
        f"The best of {len(tuning.trials):,} trials, each scored from {choosing.start * 100:g}% to "
        f"{choosing.end * 100:g}% of the interactions. The figures below are on later events, which no trial read."
    )
    return Table(f"Parameters of {tuning.tuned.config.model}", ["", "default", "tuned"], rows, note)


def topic_models(comparison: Comparison) -> dict[str, Perplexities]:
    return {"AWILDA": comparison.awilda, "online LDA": comparison.online_lda}


def perplexity(comparison: Comparison) -> Table:
    rows = [
        [name, *(MISSING if value is None else f"{value:,.1f}" for value in (model.overall, model.after_drifts))]
        for name, model in topic_models(comparison).items()
    ]
    note = (
        f"Lower is better. Trained on {comparison.trained:,} documents; {comparison.scored:,} more were each scored, "
        f"then learned. Drifts among those: {len(comparison.drifts):,}."
    )
    return Table("Perplexity", ["model", "overall", f"{SPAN} documents after a drift"], rows, note)


def _estimate(figures: Mapping[str, Any], name: str) -> list[str]:
    low, high = figures["intervals"][name]
    return [_figure(figures[name]), f"{low:.4f} to {high:.4f}"]


def _figure(value: float | None) -> str:
    return MISSING if value is None else f"{value:.4f}"
