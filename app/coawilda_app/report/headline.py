"""The report's first sentence. It names a winner only if the data can tell the models apart."""

from collections.abc import Sequence

from coawilda.evaluation import Result


def headline(results: Sequence[Result]) -> str:
    best, *others = sorted(results, key=lambda result: -result["dcg@100"])
    hits = f"had the user's next item in its top 10 for {best['recall@10']:.1%} of {best['scored']:,} events."
    if level := [other.model for other in others if not _leads_clearly(best, other)]:
        rest = ", which lead the rest" if len(level) < len(others) else ""
        names = ", ".join([best.model, *level[:-1]])
        return f"There is no clear difference between {names} and {level[-1]}{rest}. {best.model} {hits}"
    return f"{best.model} {'ranks best of these, and ' if others else ''}{hits}"


def _leads_clearly(best: Result, other: Result) -> bool:
    if best.is_paired_with(other):
        return best.lead_over(other).low > 0
    return bool(best["intervals"]["dcg@100"][0] > other["intervals"]["dcg@100"][1])
