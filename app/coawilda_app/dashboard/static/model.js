// What the model has learned: its topics, and the weights of its signals.

import { bar } from "./chart.js";
import { byId, empty, html, note, show } from "./dom.js";
import { percent } from "./format.js";

const LEAST_USE = 0.1; // of an even share; below it, a topic's words are noise

export function showWeights({ weights, stats }) {
  const rows = Object.entries(weights).map(([signal, share]) => shareRow(signal, share, 1));
  const unblended = empty(`The ${stats.model} model blends no signals.`);
  show(byId("weights"), rows.length ? html("ul", { class: "shares" }, rows) : unblended);
}

export function showTopics({ topics }) {
  if (!topics.length) return show(byId("topics"), empty("Topics appear once enough items have text."));
  const used = topics.filter(({ share }) => share * topics.length >= LEAST_USE);
  used.sort((one, other) => other.share - one.share);
  const rows = used.map(({ words, share }) => shareRow(words.join(", "), share, used[0].share));
  const spare = topics.length - used.length;
  show(byId("topics"), html("ul", { class: "shares" }, rows), spare > 0 && note(`${spare} more hardly in use`));
}

function shareRow(name, share, full) {
  return html("li", {}, html("bdi", {}, name), bar(0, share / full, "blue"), html("b", {}, percent(share)));
}
