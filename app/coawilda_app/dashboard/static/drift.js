// The likelihood curve, and the episodes marked on it.

import { legend, lineChart } from "./chart.js";
import { byId, empty, html, show, svg } from "./dom.js";
import { explanation, headline } from "./episode.js";
import { count, date } from "./format.js";

const SMOOTHING = 10; // documents
const LEGEND = [
  { style: "grey", name: "each document" },
  { style: "blue", name: `mean of ${SMOOTHING}` },
  { style: "red round", name: "change in text" },
  { style: "violet diamond", name: "change in behaviour" },
];

let chosen = null; // until the reader picks an episode, the newest is open

export function watchEpisodes(redraw) {
  const choose = (event) => {
    const picked = event.target.closest("[data-episode]");
    if (!picked) return;
    event.preventDefault();
    chosen = picked.dataset.episode;
    redraw();
    byId("drift").querySelector("button[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  };
  byId("drift").addEventListener("click", choose);
  byId("drift").addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && choose(event));
}

export function showDrift({ likelihood }, { events, titles }) {
  const open = events.find((episode) => nameOf(episode) === chosen) ?? events.at(-1);
  const control = (episode) => ({ "data-episode": nameOf(episode), "aria-pressed": episode === open });
  showCurve(likelihood, events, control);
  if (!open) return show(byId("episodes"), likelihood.length > 0 && empty("No drift has been detected."));
  const entry = (episode) =>
    html(
      "button",
      { type: "button", class: styleOf(episode), ...control(episode) },
      headline(episode),
      html("small", {}, date(episode.time)),
    );
  const list = html("nav", { "aria-label": "Episodes, newest first" }, events.toReversed().map(entry));
  show(byId("episodes"), list, explanation(open, titles));
}

const nameOf = (episode) => `${episode.kind}-${episode.position}`;

const styleOf = (episode) => (episode.kind === "text" ? "red round" : "violet diamond");

function showCurve(likelihood, episodes, control) {
  const target = byId("likelihood");
  if (!likelihood.length) return show(target, empty("The curve starts once enough items have text."));
  const points = likelihood.map((point) => [point.document, point.log_likelihood_per_word]);
  const overlay = (x, top, bottom) =>
    episodes.map((episode) => {
      const place = documentOf(episode, likelihood);
      return place >= points[0][0] && marker(episode, x(Math.min(place, points.at(-1)[0])), top, bottom, control);
    });
  const series = [
    { style: "grey thin", points },
    { style: "blue", points: smoothed(points) },
  ];
  const frame = { width: target.clientWidth, height: 190, xLabel: count, fromZero: false };
  show(target, legend(LEGEND), lineChart({ label: "Likelihood by document", series, overlay, ...frame }));
}

/** A change in behaviour has no document of its own, so it goes by the last one before it in stream time. */
function documentOf(episode, likelihood) {
  return episode.document ?? likelihood.findLast((point) => point.time <= episode.time)?.document;
}

function smoothed(points) {
  return points.map(([x], place) => {
    const recent = points.slice(Math.max(0, place + 1 - SMOOTHING), place + 1);
    return [x, recent.reduce((sum, [, y]) => sum + y, 0) / recent.length];
  });
}

/** The two kinds sit on opposite edges, so that neither hides the other. */
function marker(episode, x, top, bottom, control) {
  const isText = episode.kind === "text";
  const y = isText ? top + 1 : bottom;
  return svg(
    "g",
    { class: `marker ${styleOf(episode)}`, role: "button", tabindex: 0, ...control(episode) },
    svg("title", {}, headline(episode)),
    svg("line", { x1: x, x2: x, y1: top, y2: bottom }),
    svg("rect", { x: x - 4, y: top + 10, width: 8, height: bottom - top - 20, fill: "transparent" }),
    svg("circle", { class: "reach", cx: x, cy: y, r: 14 }),
    isText ? svg("circle", { cx: x, cy: y, r: 6 }) : svg("path", { d: `M${x} ${y - 7}l7 7-7 7-7-7z` }),
  );
}
