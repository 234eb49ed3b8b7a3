"""Tables of held-out items, slates and simulations, for the terminal and the report."""

from collections.abc import Sequence

from coawilda.evaluation import Scores
from coawilda_app.report.tables import MISSING, Table


def held_out(title: str, scores: Sequence[Scores]) -> list[Table]:
    note = f"{len(scores[0].users):,} held-out items, ranked among all items. CPU time includes learning."
    return _tables(title, scores, ["cpu_seconds"], note)


def slates(scores: Sequence[Scores]) -> list[Table]:
    note = (
        f"{len(scores[0].users):,} lists that the site showed, each reordered before its clicks were learned. "
        "AUC is how often a clicked item comes above one that was passed over; chance is 0.5."
    )
    return _tables("Slates", scores, [], note)


def simulation(scores: Sequence[Scores]) -> list[Table]:
    note = (
        f"{len(scores[0].users):,} simulated visits. Coverage is the share of the items that were ever shown, and "
        "top ten share is the share of the slots that the ten most shown items took."
    )
    return _tables("Closed loop", scores, ["coverage", "top_ten_share", "new_items_shown"], note)


def _tables(title: str, scores: Sequence[Scores], facts: list[str], note: str) -> list[Table]:
    """The figures, and how each model differs from the first."""
    reference = scores[0]
    main, *others = [*reference.measures, *facts]
    rows = []
    for summary in map(Scores.summary, scores):
        low, high = summary["intervals"][main]
        figures = (_figure(summary[name], 1 if name.endswith("seconds") else 4) for name in others)
        rows.append([summary["model"], _figure(summary[main]), f"{low:.4f} to {high:.4f}", *figures])
    columns = [name.replace("_", " ") for name in ("model", main, "95% interval", *others)]

    leads = []
    for other in scores[1:]:
        if other.is_paired_with(reference):
            value, low, high = other.lead_over(reference)
            leads.append([other.model, f"{value:+.4f}", f"{low:+.4f} to {high:+.4f}", other.verdict_against(reference)])
    tables = [
        Table(title, columns, rows, note),
        Table(f"{title}, against {reference.model}", [*columns[:3], ""], leads),
    ]
    return [table for table in tables if table.rows]


def _figure(value: float | None, digits: int = 4) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"
