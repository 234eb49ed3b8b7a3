// Live quality: the model against the trending list.

import { LineChart } from "./chart.js";
import { html, show } from "./dom.js";
import { change, plural, score, timeFormat } from "./format.js";
import { card, note, select } from "./widgets.js";

const LINES = [
  { name: "model", tone: "blue" },
  { name: "trending", tone: "amber" },
];
const SPANS = [
  ["curve", "Latest samples"],
  ["hourly", "By hour"],
];
const STOPPED = {
  off: "Live quality is turned off, by COAWILDA_LIVE_QUALITY=false.",
  failed: "Live quality stopped after an error, which the service's log describes.",
};
const FLATTERY = "Users can only click what they are shown, which flatters the model. An A/B test is the fair measure.";

export function qualityPanel() {
  let latest;
  const chart = new LineChart({ label: "Live quality", lines: LINES, format: score, height: 190 });
  const span = select(SPANS, "curve", { class: "corner", "aria-label": "Span", change: () => update(latest) });
  const verdict = html("div", {});

  function update(overview) {
    latest = overview;
    const { quality } = overview;
    const points = quality[span.value];
    span.hidden = !quality.samples;
    show(verdict, quality.samples > 0 && [summary(quality), overview.stats.impressions > 0 && note(FLATTERY)]);
    if (!points.length) return chart.explain(whyNoCurve(overview));
    chart.draw({
      columns: ["time", ...LINES.map(({ name }) => name)].map((name) => points.map((point) => point[name])),
      xLabel: timeFormat(points[0].time, points.at(-1).time),
      figures: LINES.map(({ name }) => score(quality[name].dcg)),
    });
  }

  const subtitle = "How high users' choices had been ranked, just before (DCG@100; 1 is always first)";
  const element = card("two-thirds", "Live quality", subtitle, span, chart.element, verdict);
  element.id = "quality";
  return { element, update };
}

function summary({ sampling, model, trending, window }) {
  const lead = change(trending.dcg ? model.dcg / trending.dcg - 1 : null);
  const stopped = sampling in STOPPED && ` ${STOPPED[sampling]} These figures are from before.`;
  return note(`Against the trending list: ${lead}, over the last ${plural(window, "sample")}.`, stopped);
}

function whyNoCurve({ quality, stats }) {
  if (quality.samples) return "The curve needs more samples.";
  if (quality.sampling in STOPPED) return STOPPED[quality.sampling];
  const next = "Scoring starts when a user next chooses an item that is new to them.";
  return stats.interactions ? `Interactions are scored as they arrive, and the stored ones were not. ${next}` : next;
}
