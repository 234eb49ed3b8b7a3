// The row of headline figures, and live quality.

import { legend, lineChart } from "./chart.js";
import { byId, empty, html, show } from "./dom.js";
import { ago, change, clock, count, moment, percent, score } from "./format.js";

const STORES = { sqlite: "SQLite", redis: "Redis" };
const HALF_A_DAY = 12 * 3600;

export function showSummary({ time, stats, engine, text, quality, click_through: clickThrough }) {
  const snapshot = engine.snapshot_time == null ? "no snapshot yet" : `snapshot ${ago(time - engine.snapshot_time)}`;
  const lag = engine.lag ? ` · ${count(engine.lag)} log entries to apply` : "";
  show(byId("about"), `${stats.model} model · ${STORES[engine.store]} · ${snapshot}${lag}`);

  const total = (name) => Object.values(clickThrough).reduce((sum, kind) => sum + kind[name], 0);
  const [lists, clicks] = [total("lists"), total("clicks")];
  const lift = quality.trending.dcg ? quality.model.dcg / quality.trending.dcg - 1 : null;
  const verdict = lift > 0 ? "good" : lift < 0 ? "bad" : "";
  show(
    byId("tiles"),
    tile("Items", count(stats.items), `${count(text.vocabulary)} distinct words`),
    tile("Users", count(stats.users), "known to the model"),
    tile("Interactions", count(stats.interactions), "ever accepted"),
    tile("Clicks per list", percent(lists ? clicks / lists : null), `${count(lists)} lists served`),
    tile("Hits in the top 10", percent(quality.model.hit_rate), `trending ${percent(quality.trending.hit_rate)}`),
    tile("DCG over trending", change(lift), `${count(quality.window)} samples`, verdict),
  );
}

export function showQuality({ time, quality }) {
  const target = byId("quality");
  if (!quality.samples) return show(target, empty("No interaction has been scored yet."));
  const series = Object.entries({ model: "blue", trending: "amber" }).map(([name, style]) => ({
    name,
    style,
    value: score(quality[name].dcg),
    points: quality.curve.map((point) => [point.time, point[name]]),
  }));
  if (!quality.curve.length) return show(target, legend(series), empty("The curve needs more samples."));
  const xLabel = time - quality.curve[0].time > HALF_A_DAY ? moment : clock;
  show(target, legend(series), lineChart({ label: "Live quality", series, width: target.clientWidth, xLabel }));
}

function tile(name, value, aside, style = "") {
  const figures = html("dd", {}, html("b", { class: style }, value), html("small", {}, aside));
  return html("div", { class: "card" }, html("dt", { class: "note" }, name), figures);
}
