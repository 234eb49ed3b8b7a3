"""Plots as inline SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from coawilda.evaluation.metrics import Estimate
from coawilda_app.report.markup import element

_WIDTH, _HEIGHT = 920, 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 58, 30, 58
_BAR_ROW = 30
_COLOURS = 8
_MARK_GAP = 17  # pixels that a drift's number needs


class Line(NamedTuple):
    label: str
    points: Sequence[tuple[float, float]]


class Mark(NamedTuple):
    """A drift, numbered as in the page's list of them."""

    x: float
    number: int
    hint: str


class _Axis:
    def __init__(self, low: float, high: float, pixels: tuple[float, float], *, rounded: bool) -> None:
        """With `rounded`, the axis is stretched to end on ticks."""
        high = high if high > low else low + 1
        rough = (high - low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        self._low, self._high = (first * step, last * step) if rounded else (low, high)
        self._pixels = pixels
        self.ticks = [tick for number in range(first, last + 1) if self._low <= (tick := number * step) <= self._high]

    def __call__(self, value: float) -> float:
        start, end = self._pixels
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
    floor = _HEIGHT - _BOTTOM
    x = _Axis(0 if x_end else min(xs), x_end or max(xs), (_LEFT, _WIDTH - _RIGHT), rounded=False)
    y = _Axis(0 if x_end else min(ys), max(ys), (floor, _TOP), rounded=True)
    parts = [_label(x_title, (_LEFT + _WIDTH - _RIGHT) / 2, _HEIGHT - 4)]
    for tick in y.ticks:
        parts.append(element("line", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=y(tick), y2=y(tick), class_="grid"))
        parts.append(_label(_number(tick), _LEFT - 8, y(tick) + 4, "end"))
    for tick in filter(float.is_integer, x.ticks):
        parts.append(element("line", x1=x(tick), x2=x(tick), y1=floor, y2=floor + 5, class_="grid"))
        parts += [_label(_number(tick), x(tick), floor + 18), _label(date_of(tick), x(tick), floor + 33)]
    shown = [mark for mark in marks if _LEFT <= x(mark.x) <= _WIDTH - _RIGHT]
    parts += _marks(shown, x, floor)
    for number, line in reversed(list(enumerate(lines))):  # the first model lies on top
        points = " ".join(f"{x(across):.1f},{y(up):.1f}" for across, up in line.points)
        dot = len(line.points) == 1  # a stroke needs two points to show
        style = f"{_series(number)} {'dot' if dot else ''}"
        parts.append(element("polyline", element("title", line.label), points=f"{points} " * (1 + dot), class_=style))
    return _figure(title, _HEIGHT, parts, _legend(lines, bool(shown)))


def interval_plot(title: str, estimates: dict[str, Estimate]) -> Element:
    """A bar for each model, best first, with its confidence interval."""
    floor = _BAR_ROW * len(estimates) + 6
    left = min(24 + 7.5 * max(map(len, estimates)), _WIDTH / 2)
    x = _Axis(0, max(estimate.high for estimate in estimates.values()), (left, _WIDTH - 60), rounded=True)
    parts = []
    for tick in x.ticks:
        parts.append(element("line", x1=x(tick), x2=x(tick), y1=0, y2=floor, class_="grid"))
        parts.append(_label(_number(tick), x(tick), floor + 16))
    ordered = sorted(enumerate(estimates.items()), key=lambda entry: -entry[1][1].value)
    for row, (number, (label, (value, low, high))) in enumerate(ordered):
        middle = 3 + _BAR_ROW * (row + 0.5)
        whisker = f"M{x(low):.1f} {middle - 5}v10m0 -5H{x(high):.1f}m0 -5v10"
        parts += [
            _label(label, left - 10, middle + 4, "end", "name"),
            element("rect", x=left, y=middle - 9, width=x(value) - left, height=18, class_=_series(number)),
            element("path", d=whisker, class_="whisker"),
            _label(f"{value:.4f}", x(high) + 8, middle + 4, "start", "name"),
        ]
    return _figure(title, floor + 22, parts)


def _marks(marks: Sequence[Mark], x: _Axis, floor: float) -> Iterator[Element]:
    numbered_at = -math.inf
    for mark in sorted(marks):
        across = x(mark.x)
        parts = [element("title", mark.hint), element("line", x1=across, x2=across, y1=_TOP - 8, y2=floor)]
        if across - numbered_at >= _MARK_GAP:
            numbered_at = across
            parts.append(_label(str(mark.number), across, _TOP - 12))
        yield element("g", *parts, class_="drift")


def _legend(lines: Sequence[Line], with_drift: bool) -> Element:
    keys = [(_series(number), line.label) for number, line in enumerate(lines)]
    keys += [("drift", "drift in the items' text")] * with_drift
    return element("ul", *(element("li", element("i", class_=style), label) for style, label in keys), class_="legend")


def _figure(title: str, height: float, parts: list[Element], *below: Element) -> Element:
    drawing = element("svg", *parts, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label=title)
    return element("figure", element("figcaption", title), element("div", drawing, class_="wide"), *below)


def _label(text: str, x: float, y: float, anchor: str = "middle", style: str = "tick") -> Element:
    return element("text", text, x=x, y=y, text_anchor=anchor, class_=style)


def _series(number: int) -> str:
    return f"series c{number % _COLOURS}" + (" dashed" if number // _COLOURS % 2 else "")


def _number(value: float) -> str:
    return f"{value:,.10g}"
