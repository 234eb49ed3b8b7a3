// Changes in the items' text and in users' behaviour, and the present topics.

import { LineChart } from "./chart.js";
import { html, show } from "./dom.js";
import { episodeName, explanation, headline, mainEpisode } from "./episode.js";
import { date, figure, percent, timeFormat } from "./format.js";
import { area, bar, bars, card, empty, heading, note } from "./widgets.js";

const SMOOTHING = 10; // items
const LINES = [
  { name: "each item", tone: "grey", width: 1 },
  { name: `mean of ${SMOOTHING}`, tone: "blue" },
];
const LEAST_USE = 0.1; // of an even share; below it, a topic's words are noise

export function driftPage(parameters) {
  let [chosen, latest] = [parameters.get("episode"), null];
  const options = { label: "Familiarity by item", lines: LINES, format: figure, height: 210 };
  const chart = new LineChart({ ...options, isTime: false, fromZero: false });
  const [episodes, topics] = [area("episodes"), area("topics")];

  function update(figures) {
    latest = figures;
    const { events, titles } = figures.drift;
    const open = events.find((episode) => episodeName(episode) === chosen) ?? mainEpisode(events);
    const control = (episode, style, attributes, ...children) => {
      const state = { "data-episode": episodeName(episode), "aria-pressed": String(episode === open) };
      return html("button", { type: "button", class: `${style} ${episode.kind}`, ...state, ...attributes }, children);
    };
    drawCurve(chart, figures.overview.likelihood, events, open, control);
    const entry = (episode) => control(episode, "entry", {}, headline(episode), html("small", {}, date(episode.time)));
    const list = html("nav", { "aria-label": "Changes, newest first" }, events.toReversed().map(entry));
    show(episodes, open ? [list, explanation(open, titles)] : empty("No change has been detected."));
    show(topics, topicShares(figures.topics));
  }

  const subtitle =
    "How familiar each new item's words were (log-likelihood per word). It drops when the subject changes. " +
    "A dot marks where a change of subject was detected, and a diamond a change in behaviour.";
  const changes = card("whole", "Changes", subtitle, chart.element, episodes);
  changes.addEventListener("click", ({ target }) => {
    const picked = target.closest("[data-episode]");
    if (!picked) return;
    chosen = picked.dataset.episode;
    update(latest);
    episodes.querySelector("[aria-pressed=true]").scrollIntoView({ block: "nearest" });
  });
  const topicsCard = card("whole", "Topics", "Their commonest words, and their share of the text", topics);
  return { content: [heading("Drift"), changes, topicsCard], update };
}

function drawCurve(chart, points, episodes, open, control) {
  if (!points.length) return chart.explain("The curve starts once enough items have text.");
  const values = points.map((point) => point.log_likelihood_per_word);
  const format = timeFormat(points[0].time, points.at(-1).time);
  // A change in behaviour has no item of its own, so it goes by the last one before it.
  const itemAt = (time) => points.findLast((point) => point.time <= time)?.document ?? 0;
  const detectedAt = (episode) => episode.document ?? itemAt(episode.time);

  const overlay = (layer, left) => {
    const marked = episodes.filter((episode) => detectedAt(episode) >= points[0].document);
    const marker = (episode) => control(episode, "marker", { title: headline(episode) });
    show(layer, html("div", { class: `span ${open?.kind}`, hidden: !marked.includes(open) }), marked.map(marker));
    const [span, ...markers] = layer.children;
    markers.forEach(({ style }, place) => (style.left = `${100 * left(detectedAt(marked[place]))}%`));
    if (span.hidden) return;
    span.style.left = `${100 * left(open.began_document ?? itemAt(open.began_time ?? open.time))}%`;
    span.style.right = `${100 - 100 * left(detectedAt(open))}%`;
  };
  chart.draw({
    columns: [points.map((point) => point.document), values, smoothed(values)],
    xLabel: (number) => format((points.find((point) => point.document >= number) ?? points.at(-1)).time),
    overlay,
  });
}

function smoothed(values) {
  return values.map((_, place) => {
    const recent = values.slice(Math.max(0, place + 1 - SMOOTHING), place + 1);
    return recent.reduce((sum, value) => sum + value) / recent.length;
  });
}

function topicShares(topics) {
  if (!topics.length) return empty("Topics appear once enough items have text.");
  const used = topics.filter(({ share }) => share * topics.length >= LEAST_USE);
  used.sort((one, other) => other.share - one.share);
  const row = ({ words, share }) => [words.join(", "), bar(0, share / used[0].share, "blue"), percent(share)];
  const spare = topics.length - used.length;
  return [bars(used.map(row)), spare > 0 && note(`${spare} more hardly in use`)];
}
