"""Plots as inline SVG, since the page runs no script. Their colours come from its style sheet.

Places across are percentages, and places down are pixels. So a plot fits any width, and its labels keep their size.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from coawilda.evaluation.metrics import Estimate
from coawilda_app.report.markup import element

_TOP, _FLOOR, _HEIGHT = 26, 236, 290
_COLOURS = 8
_MARK_GAP = 5  # the percentage of the width that a drift's number needs on a phone


class Line(NamedTuple):
    label: str
    points: Sequence[tuple[float, float]]


class Mark(NamedTuple):
    """A drift that was detected at `x`, numbered as in the page's list of them."""

    x: float
    number: int
    hint: str
    began: float | None = None


class _Axis:
    def __init__(self, low: float, high: float, span: tuple[float, float], *, rounded: bool) -> None:
        """With `rounded`, the axis is stretched to end on ticks."""
        high = high if high > low else low + 1
        rough = (high - low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        self._low, self._high = (first * step, last * step) if rounded else (low, high)
        self._span = span
        self.ticks = [tick for number in range(first, last + 1) if self._low <= (tick := number * step) <= self._high]

    def __call__(self, value: float) -> float:
        start, end = self._span
        return start + (end - start) * (value - self._low) / (self._high - self._low)


def line_plot(
    title: str,
    lines: Sequence[Line],
    *,
    x_title: str,
    date_of: Callable[[float], str] = lambda _: "",
    marks: Sequence[Mark] = (),
    x_end: float | None = None,
) -> Element:
    """With `x_end`, both axes start from zero; without it, they fit the lines."""
    xs, ys = zip(*(point for line in lines for point in line.points), strict=True)
    x = _Axis(0 if x_end else min(xs), x_end or max(xs), (0, 100), rounded=False)
    y = _Axis(0 if x_end else min(ys), max(ys), (_FLOOR, _TOP), rounded=True)
    parts = [_label(x_title, 50, _HEIGHT - 4)]
    for tick in y.ticks:
        parts.append(element("line", x1=0, x2="100%", y1=y(tick), y2=y(tick), class_="grid"))
        parts.append(element("text", _number(tick), x=-6, y=y(tick) + 4, text_anchor="end"))
    for number, tick in enumerate(filter(float.is_integer, x.ticks)):
        labels = _label(_number(tick), x(tick), _FLOOR + 18), _label(date_of(tick), x(tick), _FLOOR + 33)
        parts.append(element("g", _upright(x(tick), _FLOOR, _FLOOR + 5, "grid"), *labels, class_=f"tick{number % 3}"))
    shown = [mark for mark in marks if 0 <= x(mark.x) <= 100]
    parts += _marks(shown, x)
    strokes = [_stroke(number, line, x, y) for number, line in enumerate(lines)]
    stretched = {"viewBox": f"0 0 100 {_HEIGHT}", "preserveAspectRatio": "none"}
    parts.append(element("svg", *reversed(strokes), **stretched))  # the first model lies on top
    drawing = element("svg", *parts, width="100%", height=_HEIGHT, role="img", aria_label=title)
    return element(
        "figure", element("figcaption", title), element("div", drawing, class_="plot"), _legend(lines, shown)
    )


def interval_plot(title: str, estimates: dict[str, Estimate]) -> Element:
    """A bar for each model, best first, with its confidence interval."""
    x = _Axis(0, max(estimate.high for estimate in estimates.values()), (0, 100), rounded=False)
    rows = []
    for number, (label, (value, low, high)) in sorted(enumerate(estimates.items()), key=lambda row: -row[1][1].value):
        drawing = element(
            "svg",
            element("rect", y=2, width=_percent(x(value)), height=18, rx=3, class_=_series(number)),
            element("line", x1=_percent(x(low)), x2=_percent(x(high)), y1=11, y2=11, class_="whisker"),
            *(_upright(x(end), 6, 16, "whisker") for end in (low, high)),
            width="100%",
            height=22,
            role="img",
            aria_label=f"{low:.4f} to {high:.4f}",
        )
        rows += [element("span", label), drawing, element("span", f"{value:.4f}")]
    return element("figure", element("figcaption", title), element("div", *rows, class_="bars"))


def _stroke(number: int, line: Line, x: _Axis, y: _Axis) -> Element:
    points = " ".join(f"{x(across):.2f},{y(up):.1f}" for across, up in line.points)
    dot = len(line.points) == 1  # a stroke needs two points to show
    style = f"{_series(number)} {'dot' if dot else ''}"
    return element("polyline", element("title", line.label), points=f"{points} " * (1 + dot), class_=style)


def _marks(marks: Sequence[Mark], x: _Axis) -> Iterator[Element]:
    numbered_at = -math.inf
    for mark in sorted(marks, key=lambda mark: mark.x):
        across = x(mark.x)
        parts = [element("title", mark.hint), _upright(across, _TOP - 8, _FLOOR)]
        if mark.began is not None:
            start = min(max(x(mark.began), 0), across)
            parts.append(
                element("rect", x=_percent(start), y=_TOP, width=_percent(across - start), height=_FLOOR - _TOP)
            )
        if across - numbered_at >= _MARK_GAP:
            numbered_at = across
            parts.append(_label(str(mark.number), across, _TOP - 12))
        yield element("g", *parts, class_="drift")


def _legend(lines: Sequence[Line], marks: Sequence[Mark]) -> Element:
    keys = [(_series(number), line.label) for number, line in enumerate(lines)]
    keys += [("drift", "a change of subject was detected")] * bool(marks)
    keys += [("began", "from when it began")] * any(mark.began is not None for mark in marks)
    return element("ul", *(element("li", element("i", class_=style), label) for style, label in keys), class_="legend")


def _upright(across: float, top: float, bottom: float, style: str = "") -> Element:
    return element("line", x1=_percent(across), x2=_percent(across), y1=top, y2=bottom, class_=style)


def _label(text: str, across: float, down: float) -> Element:
    return element("text", text, x=_percent(across), y=down, text_anchor="middle")


def _series(number: int) -> str:
    return f"series c{number % _COLOURS}" + (" dashed" if number // _COLOURS % 2 else "")


def _percent(value: float) -> str:
    return f"{value:.2f}%"


def _number(value: float) -> str:
    return f"{value:,.10g}"
