// For the engineer: traffic, latency, the store, and the model's signals.

import { LineChart } from "./chart.js";
import { html, show } from "./dom.js";
import { amount, clock, count, duration, figure, percent, plural, rough } from "./format.js";
import { signalName } from "./signals.js";
import { errorsOf, quantileMs, served, trafficSamples } from "./traffic.js";
import { area, bar, bars, card, empty, heading, note, table } from "./widgets.js";

const STORES = { sqlite: "SQLite", redis: "Redis" };
const LISTS = { personalized: "Personal", generic: "For new visitors", similar: "Similar items", trending: "Trending" };

export function servicePage() {
  const rates = trafficChart("Traffic", { requests: "blue", errors: "red" }, figure, "The curve starts in a moment.");
  const latency = trafficChart("Latency", { median: "green", p99: "violet" }, rough, "No request to time yet.");
  const [about, routes, clicks, weights] = [note(), area("routes"), area("clicks"), area("weights")];
  const update = ({ overview }) => {
    show(about, describe(overview));
    rates.update();
    latency.update();
    show(routes, routeTable(overview));
    show(clicks, clickTable(overview));
    show(weights, signalShares(overview));
  };
  const content = [
    heading("Service", about, html("a", { href: "docs" }, "API docs")),
    card("half", "Traffic", "Requests a second while this console is open, leaving out monitoring", rates.element),
    card("half", "Latency", "Milliseconds to answer those requests", latency.element),
    card("third", "Routes", "Since the service started", routes),
    card("third", "Clicks", "On the lists served since then", clicks),
    card("third", "Signals", "Each one's share of influence on the lists", weights),
  ];
  return { content, update };
}

function describe({ time, stats, engine }) {
  const { snapshot_time: taken } = engine;
  const snapshot = taken == null ? "no snapshot yet" : `snapshot ${duration(time - taken)} ago`;
  const lag = engine.lag > 0 && ` · ${plural(engine.lag, "write")} to apply`;
  return [`${stats.model} model · ${STORES[engine.store]} · ${snapshot}`, lag];
}

function trafficChart(label, tones, format, whenEmpty) {
  const names = Object.keys(tones);
  const chart = new LineChart({ label, format, lines: names.map((name) => ({ name, tone: tones[name] })) });
  const update = () => {
    const columns = ["time", ...names].map((name) => trafficSamples().map((sample) => sample[name] ?? null));
    if (columns[1].every((value) => value == null)) return chart.explain(whenEmpty);
    chart.draw({ columns, xLabel: clock, figures: columns.slice(1).map((column) => format(column.at(-1))) });
  };
  return { element: chart.element, update };
}

function routeTable(overview) {
  const routes = served(overview).sort((one, other) => other.requests - one.requests);
  const row = (route) => [
    `${route.method} ${route.route}`,
    count(route.requests),
    count(errorsOf(route)),
    rough(quantileMs(0.99, route.buckets, overview.latency_bounds)),
  ];
  return routes.length ? table(["Route", "Calls", "Errors", "p99 ms"], routes.map(row)) : empty("No requests yet.");
}

function clickTable({ click_through: kinds }) {
  const row = ([kind, { lists, clicks }]) => [LISTS[kind], count(lists), count(clicks), amount(clicks / lists)];
  const rows = Object.entries(kinds).filter(([, { lists }]) => lists > 0);
  return rows.length ? table(["List", "Served", "Clicks", "Per list"], rows.map(row)) : empty("No lists yet.");
}

function signalShares({ weights, stats }) {
  const shares = Object.entries(weights).sort(([, one], [, other]) => other - one);
  if (!shares.length) {
    const isBlend = stats.model === "blend";
    return empty(isBlend ? "Nothing has been learned yet." : `The ${stats.model} model blends no signals.`);
  }
  const named = (name) => html("span", { title: name }, signalName(name));
  return bars(shares.map(([name, share]) => [named(name), bar(0, share / shares[0][1], "blue"), percent(share)]));
}
