// Traffic and latency. The service keeps only totals, so the curves are the differences between polls.

import { legend, lineChart } from "./chart.js";
import { byId, empty, html, show } from "./dom.js";
import { clock, count, figure, rough } from "./format.js";

const MONITORING = /^\/(overview|metrics|drift|topics|healthz|readyz|dashboard.*)?$/;
const SECONDS_SHOWN = 600;

let previous = null;
let samples = [];

export function recordTraffic(overview) {
  const now = totals(overview);
  const restarted = previous && now.buckets.some((requests, place) => requests < previous.buckets[place]);
  if (restarted) samples.push({ time: now.time });
  else if (previous && now.time > previous.time) samples.push(between(previous, now, overview.latency_bounds));
  samples = samples.filter(({ time }) => time > now.time - SECONDS_SHOWN && time <= now.time);
  previous = now;
}

/** Leaves a gap in the curves for the time that nothing was heard. */
export function interruptTraffic() {
  if (previous) samples.push({ time: previous.time });
  previous = null;
}

export function showTraffic(overview) {
  const waiting = "Measuring. The curve starts when the page opens.";
  showCurves(byId("rates"), "Requests a second", { requests: "blue", errors: "red" }, figure, waiting);
  showCurves(byId("latency"), "Latency", { median: "green", p99: "violet" }, rough, "No request to time yet.");
  const routes = served(overview).sort((one, other) => other.requests - one.requests);
  show(byId("routes"), routes.length ? routeTable(routes, overview.latency_bounds) : empty("No requests yet."));
}

const served = (overview) => overview.traffic.filter(({ route }) => !MONITORING.test(route));

const sum = (values) => values.reduce((total, value) => total + value, 0);

const errorsOf = (route) => sum(Object.entries(route.statuses).map(([status, times]) => (status < 400 ? 0 : times)));

function totals(overview) {
  const routes = served(overview);
  const buckets = [...overview.latency_bounds, Infinity].map((_, place) => sum(routes.map((r) => r.buckets[place])));
  return { time: overview.time, errors: sum(routes.map(errorsOf)), buckets };
}

function between(before, after, bounds) {
  const seconds = after.time - before.time;
  const buckets = after.buckets.map((requests, place) => requests - before.buckets[place]);
  return {
    time: after.time,
    requests: buckets.at(-1) / seconds,
    errors: (after.errors - before.errors) / seconds,
    median: quantileMs(0.5, buckets, bounds),
    p99: quantileMs(0.99, buckets, bounds),
  };
}

/** Interpolates within a cumulative bucket, as Prometheus does. */
export function quantileMs(share, buckets, bounds) {
  const rank = share * buckets.at(-1);
  if (!rank) return null;
  const place = buckets.findIndex((requests) => requests >= rank);
  const [below, low] = place ? [buckets[place - 1], bounds[place - 1]] : [0, 0];
  const high = bounds[place] ?? low;
  return 1000 * (low + ((high - low) * (rank - below)) / (buckets[place] - below));
}

function showCurves(target, label, styles, format, whenEmpty) {
  const series = Object.entries(styles).map(([name, style]) => ({
    name,
    style,
    value: format(samples.at(-1)?.[name]),
    points: samples.map((sample) => [sample.time, sample[name]]),
  }));
  if (series[0].points.every(([, value]) => value == null)) return show(target, empty(whenEmpty));
  show(target, legend(series), lineChart({ label, series, width: target.clientWidth, xLabel: clock }));
}

function routeTable(routes, bounds) {
  const headings = ["Route", "Calls", "Errors", "p99 ms"].map((heading) => html("th", {}, heading));
  const cells = (route) => [
    `${route.method} ${route.route}`,
    count(route.requests),
    count(errorsOf(route)),
    rough(quantileMs(0.99, route.buckets, bounds)),
  ];
  const rows = routes.map((route) => html("tr", {}, cells(route).map((cell) => html("td", {}, cell))));
  return html("table", {}, html("tr", {}, headings), rows);
}
