// Line charts, drawn by uPlot. Their colours come from the style sheet.

import { fill, html, show } from "./dom.js";
import { empty } from "./widgets.js";

const FONT = "11px system-ui, sans-serif";

/**
 * A chart with its legend. Each of `lines` has a `name`, a `tone`, and perhaps a `width`.
 * `format` writes the values. With `isTime`, x is in Unix seconds.
 */
export class LineChart {
  #legend = html("ul", { class: "legend" });
  #message = html("div", {});
  #frame = html("div", { class: "chart" });
  #tip = html("div", { class: "tip", hidden: true });
  #overlay = html("div", { class: "overlay" });
  #options;
  #data;
  #plot;

  constructor({ label, lines, format, height = 170, isTime = true, fromZero = true }) {
    this.#options = { lines, format, height, isTime, fromZero };
    this.element = html("figure", { "aria-label": label }, this.#legend, this.#message, this.#frame);
    const observer = new ResizeObserver(() => {
      if (this.element.isConnected) return requestAnimationFrame(() => this.#render());
      observer.disconnect();
      this.#plot?.destroy();
    });
    observer.observe(this.#frame);
  }

  /**
   * `columns` are the xs in order, then each line's ys, where null leaves a gap. `figures` go in the legend.
   * `overlay(layer, left)` may fill a layer that lies over the plot, where `left(x)` is a share of its width.
   */
  draw({ columns, xLabel, figures = [], overlay }) {
    this.#data = { columns, xLabel, overlay };
    const key = ({ name, tone }, place) => html("li", { class: tone }, name, " ", html("b", {}, figures[place]));
    show(this.#legend, this.#options.lines.map(key));
    show(this.#message);
    this.#frame.hidden = this.#legend.hidden = false;
    this.#render();
  }

  /** Says why there is nothing to draw. */
  explain(message) {
    this.#frame.hidden = this.#legend.hidden = true;
    show(this.#message, empty(message));
  }

  #render() {
    const width = this.#frame.clientWidth;
    if (!this.#data || !width) return;
    const { columns, overlay } = this.#data;
    this.#plot ??= this.#create(width);
    this.#plot.batch(() => {
      this.#plot.setSize({ width, height: this.#options.height });
      this.#plot.setData(columns);
    });
    const [first, last] = [columns[0][0], columns[0].at(-1)];
    overlay?.(this.#overlay, (x) => Math.min(Math.max((x - first) / (last - first || 1), 0), 1));
  }

  #create(width) {
    const { lines, height, isTime, fromZero } = this.#options;
    const axis = { font: FONT, stroke: this.#colour("faint"), ticks: { show: false } };
    const labels = (_, xs) => xs.map(this.#data.xLabel);
    const space = (_, __, first) => 24 + 7 * this.#data.xLabel(first).length;
    const plot = new uPlot(
      {
        width,
        height,
        padding: [12, 34, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { x: false } },
        scales: {
          x: { time: isTime, range: (_, low, high) => [low, Math.max(high, low + 1)] },
          y: fromZero ? { range: (_, low, high) => [0, high * 1.1 || 1] } : {},
        },
        axes: [
          { ...axis, grid: { show: false }, size: 26, space, values: labels },
          { ...axis, grid: { stroke: this.#colour("rule"), width: 1 }, size: 46 },
        ],
        series: [{}, ...lines.map(({ tone, width = 2 }) => this.#series(this.#colour(tone), width))],
        hooks: { setCursor: [({ cursor }) => this.#point(cursor)] },
      },
      this.#data.columns,
      this.#frame,
    );
    plot.over.append(this.#overlay, this.#tip);
    return plot;
  }

  #series(stroke, width) {
    return { stroke, width, points: { show: (plot) => plot.data[0].length < 10, fill: stroke } };
  }

  /** A canvas takes no CSS variables. uPlot calls this at each drawing, so it follows a change to the dark theme. */
  #colour(name) {
    const probe = html("i", { hidden: true });
    probe.style.color = `var(--${name})`;
    this.element.append(probe);
    return () => getComputedStyle(probe).color;
  }

  #point({ idx, left }) {
    this.#tip.hidden = idx == null;
    if (idx == null) return;
    const [x, ...ys] = this.#data.columns.map((column) => column[idx]);
    const { lines, format } = this.#options;
    const row = ({ name }, place) => html("p", {}, name, " ", html("b", {}, format(ys[place])));
    fill(this.#tip, html("small", {}, this.#data.xLabel(x)), lines.map(row));
    this.#tip.style.left = `${left}px`;
    this.#tip.classList.toggle("leftward", left > this.#frame.clientWidth / 2 - 40);
  }
}
