"""The report: one HTML file that loads nothing and runs nothing."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np

from coawilda.evaluation import Result
from coawilda.evaluation.metrics import Estimate
from coawilda.evaluation.text import TextDrifts
from coawilda.kernels.arrays import Array
from coawilda.topics.episodes import Episode
from coawilda.topics.perplexity import SPAN, Comparison
from coawilda_app.report import tables
from coawilda_app.report.headline import headline
from coawilda_app.report.markup import element
from coawilda_app.report.plots import Line, Mark, interval_plot, line_plot
from coawilda_app.report.tables import Table

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLOTTED_POINTS = 400
_WORDS = 6
_METHOD = (
    "Events are replayed in time order through the code that the service runs. A positive interaction with an item "
    "that is new to its user is first ranked, and only then learned. Its DCG is 1 / log2(rank + 1), or 0 outside the "
    "list. Intervals treat users, not events, as independent. Speed is interactions over CPU time, without reading "
    "files or compiling."
)


def ranking_page(
    results: Sequence[Result], drifts: TextDrifts, description: str, more_tables: Sequence[Table] = ()
) -> str:
    estimates = {result.model: Estimate(result["dcg@100"], *result["intervals"]["dcg@100"]) for result in results}
    configs = "\n".join(f"{result.model}: {json.dumps(result['config'])}" for result in results)
    return _page(
        "Evaluation",
        element("p", headline(results), class_="lead"),
        interval_plot("DCG@100, with 95% intervals", estimates),
        *map(_table, tables.comparison(results)),
        _table(tables.lengths(results)),
        element("div", *map(_table, tables.groups(results)), class_="pair"),
        *map(_table, more_tables),
        element("h2", "Over time"),
        *_curves(results, drifts.episodes),
        element("h2", "Drift in the items' text"),
        *_likelihood(drifts),
        _episodes(drifts.episodes),
        element("h2", "Method and data"),
        element("p", _METHOD),
        element("pre", f"{description}\n\n{configs}"),
    )


def perplexity_page(comparison: Comparison, description: str) -> str:
    documents = comparison.trained + 1 + np.arange(comparison.scored)
    settled = min(SPAN, comparison.scored) // 4  # a mean of the first few would swamp the scale
    lines = [
        _thinned(name, documents[settled:], np.array(model.curve[settled:]))
        for name, model in tables.topic_models(comparison).items()
    ]
    marks = [Mark(at, number, f"Drift {number}, at document {at:,}") for number, at in enumerate(comparison.drifts, 1)]
    title = f"Perplexity over the last {SPAN} documents"
    return _page(
        "AWILDA and online LDA",
        _table(tables.perplexity(comparison)),
        line_plot(title, lines, x_title="documents", marks=marks),
        element("h2", "Data"),
        element("pre", description),
    )


def tables_page(title: str, shown: Sequence[Table], description: str) -> str:
    return _page(title, *map(_table, shown), element("h2", "Data"), element("pre", description))


def write(path: Path, page: str) -> None:
    path.write_text(page, encoding="utf-8", errors="replace")  # a file's name need not be Unicode


def _curves(results: Sequence[Result], episodes: Sequence[Episode]) -> Iterator[Element]:
    times = np.array(results[0].columns()["timestamp"], float)
    marks = [
        _mark(number, episode, int(times.searchsorted(episode.time)), int(times.searchsorted(_began(episode))))
        for number, episode in enumerate(episodes, 1)
        if times[0] <= episode.time <= times[-1]
    ]
    date_of, x_end = _dates(np.arange(len(times)), times), max(result["scored"] for result in results)
    whole = all("dcg" in result["curve"][0] for result in results)
    overall = ("DCG over all items", "dcg") if whole else ("DCG@100", "dcg@100")
    for title, name, running in (("DCG@100", "dcg@100", False), ("Recall@10", "recall@10", False), (*overall, True)):
        lines = [_curve(result, name, running) for result in results]
        heading = f"{title}, mean so far" if running else title
        yield line_plot(heading, lines, x_title="scored events", date_of=date_of, marks=marks, x_end=x_end)


def _curve(result: Result, name: str, running: bool) -> Line:
    ends, means = (np.array([point[key] for point in result["curve"]]) for key in ("scored", name))
    sizes = np.diff(ends, prepend=0)
    xs, ys = (ends, np.cumsum(means * sizes) / ends) if running else (ends - sizes / 2, means)
    return _thinned(result.model, xs, ys)


def _likelihood(drifts: TextDrifts) -> Iterator[Element]:
    if not drifts.likelihoods:
        return
    documents = np.array([point.document for point in drifts.likelihoods])
    values = np.array([point.log_likelihood_per_word for point in drifts.likelihoods])
    window = max(len(values) // 50, 1)
    yield line_plot(
        f"Log-likelihood per word of each new document, as a moving mean of {window:,}",
        [_thinned("detection model", documents[window - 1 :], np.convolve(values, np.ones(window) / window, "valid"))],
        x_title="documents",
        date_of=_dates(documents, np.array([point.time for point in drifts.likelihoods])),
        marks=[
            _mark(number, episode, episode.document or 0, episode.began_document)
            for number, episode in enumerate(drifts.episodes, 1)
        ],
    )


def _thinned(label: str, xs: Array, ys: Array) -> Line:
    kept = np.linspace(0, len(xs) - 1, min(len(xs), _PLOTTED_POINTS)).round().astype(int)
    return Line(label, list(zip(xs[kept].tolist(), ys[kept].tolist(), strict=True)))


def _mark(number: int, episode: Episode, detected: float, began: float | None) -> Mark:
    return Mark(detected, number, f"Drift {number}, {_date(episode.time)}. Rising: {_words(episode)[0]}", began)


def _episodes(episodes: Sequence[Episode]) -> Element:
    if not episodes:
        return element("p", "No drift was detected.")
    rows = [
        [
            str(number),
            _moment(_began(episode), episode.began_document),
            _moment(episode.time, episode.document),
            episode.detector,
            *_words(episode),
        ]
        for number, episode in enumerate(episodes, 1)
    ]
    columns = ["", "began about", "detected", "detector", "rising words", "falling words"]
    note = "A slight change is detected long after it began, once enough documents have shown it."
    return _table(Table("Drifts", columns, rows, note), "words")


def _began(episode: Episode) -> float:
    return episode.time if episode.began_time is None else episode.began_time


def _moment(time: float, document: int | None) -> str:
    return ", ".join(filter(None, [_date(time), f"document {document:,}" if document else ""]))


def _words(episode: Episode) -> list[str]:
    sides = (episode.rising_words, episode.falling_words)
    return [", ".join(change.word for change in side[:_WORDS]) or tables.MISSING for side in sides]


def _dates(xs: Array, times: Array) -> Callable[[float], str]:
    """Labels a place on an axis with its time: to the minute, if the whole spans only days."""
    brief = bool(times[-1] - times[0] < 10 * 86400)
    return lambda x: _date(times.item(min(int(xs.searchsorted(x)), len(xs) - 1)), brief)


def _date(time: float, with_minutes: bool = False) -> str:
    if math.isnan(time) or time == 0:  # the stream's clock stands at 0 until it meets a date
        return ""
    return (_EPOCH + timedelta(seconds=time)).strftime("%Y-%m-%d %H:%M" if with_minutes else "%Y-%m-%d")


def _table(table: Table, style: str = "figures") -> Element:
    head = element("tr", *(element("th", name, scope="col") for name in table.columns))
    rows = []
    for row in table.rows:  # on a narrow screen a row becomes a block, in which each cell shows its column's name
        cells = zip(table.columns, row, strict=True)
        rows.append(element("tr", *(element("td", cell, data_column=name) for name, cell in cells)))
    grid = element("table", element("thead", head), element("tbody", *rows), class_=style)
    note = element("p", table.note, class_="note")
    return element("section", element("h3", table.title), element("div", grid, class_="wide"), note)


def _page(title: str, *parts: Element) -> str:
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        element("title", f"{title} - coawilda"),
        element("style", files("coawilda_app.report").joinpath("report.css").read_text(encoding="utf-8")),
    )
    html = element("html", head, element("body", element("h1", title), *parts), lang="en")
    return "<!doctype html>\n" + tostring(html, encoding="unicode", method="html")
