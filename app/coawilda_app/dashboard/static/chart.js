// Line charts and bars, in SVG. Colours come from class names.

import { html, svg } from "./dom.js";
import { figure } from "./format.js";

const MARGIN = { left: 38, right: 12, top: 8, bottom: 22 };
const PIXELS_PER_X_LABEL = 120;

/**
 * Each series has a `style` and `points` of [x, y], in order of x; a null y leaves a gap.
 * `overlay(x, top, bottom)` may add shapes, given the x scale and the plot's edges.
 */
export function lineChart({ label, series, width, height = 150, xLabel, fromZero = true, overlay }) {
  const points = series.flatMap((each) => each.points);
  const [first, last] = extent(points.map(([x]) => x));
  const levels = roundLevels(extent([...points.map(([, y]) => y), fromZero ? 0 : null]));
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const x = scale(first, last, left, right);
  const y = scale(levels[0], levels.at(-1), bottom, top);

  const gaps = Math.max(1, Math.min(Math.floor((right - left) / PIXELS_PER_X_LABEL), Math.floor(last - first)));
  const xLabels = Array.from({ length: gaps + 1 }, (_, place) => {
    const value = first + ((last - first) * place) / gaps;
    const anchor = place === 0 ? "start" : place === gaps ? "end" : "middle";
    return svg("text", { x: x(value), y: height - 4, "text-anchor": anchor }, xLabel(value));
  });
  const grid = levels.map((level) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(level), y2: y(level) }),
    svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, figure(level)),
  ]);
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: overlay ? "group" : "img", "aria-label": label },
    svg("g", { "aria-hidden": true }, grid, xLabels),
    series.map(({ style, points }) => svg("path", { class: `line ${style}`, d: outline(points, x, y) })),
    overlay?.(x, top, bottom),
  );
}

/** Each entry has a `style`, a `name`, and perhaps a `value`. */
export function legend(entries) {
  const entry = ({ style, name, value }) => html("li", { class: style }, name, value && [" ", html("b", {}, value)]);
  return html("ul", { class: "legend" }, entries.map(entry));
}

/** A bar that is filled between two shares of its width. */
export function bar(from, to, style = "") {
  const filled = { x: `${100 * Math.min(from, to)}%`, width: `${100 * Math.abs(to - from)}%`, height: "100%" };
  return svg("svg", { class: `bar ${style}`, "aria-hidden": true }, svg("rect", filled));
}

/** The least and the greatest value, which always differ. */
function extent(values) {
  const known = values.filter((value) => value != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  return [low, high > low ? high : low + 1];
}

/** A few round values that span the range. */
function roundLevels([low, high]) {
  const least = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

function scale(low, high, from, to) {
  return (value) => Number((from + ((value - low) / (high - low)) * (to - from)).toFixed(1));
}

function outline(points, x, y) {
  const step = ([across, up], place) => {
    if (up == null) return "";
    const point = `${x(across)} ${y(up)}`;
    return points[place - 1]?.[1] == null ? `M${point}h0` : `L${point}`; // h0 draws a lone point as a dot
  };
  return points.map(step).join("");
}
