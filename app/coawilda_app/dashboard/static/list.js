// A list as the service ranks it, with each item's reasons in plain words.

import { call, getTitles } from "./api.js";
import { html } from "./dom.js";
import { date } from "./format.js";
import { signalName } from "./signals.js";
import { bar, bars, chip, empty, itemLink, joined, note } from "./widgets.js";

// By a reason's `main`: its tone, its label, and the words that lead to the items behind it.
const REASONS = new Map([
  ["history", ["blue", "Often chosen together", "Goes with"]],
  ["similar text", ["blue", "On a similar subject", "Reads like"]],
  ["your interests", ["blue", "Fits their interests", "They chose"]],
  ["again", ["blue", "Due again"]],
  ["context", ["blue", "Suits the context"]],
  ["new", ["green", "New"]],
  ["popular now", ["green", "Trending"]],
  ["often clicked", ["green", "Often clicked when shown"]],
  ["exploration", ["violet", "Being tried out"]],
  ["boosted", ["amber", "Boosted"]],
  ["pinned", ["amber", "Pinned"]],
]);
const LIKENESSES = new Map([...REASONS, ["your interests", ["blue", "Shares a category"]]]);
const ATTRIBUTES_SHOWN = 6;

/** `route` is "recommend" or "similar". */
export const getList = (route, options) => call(route, { body: { ...options, explain: true, metadata: true } });

/** It is dated, since it stays as it is while the service moves on. `sourceId` is the item that the others are like. */
export async function rankedList({ items }, sourceId) {
  const dated = note(`Ranked on ${date(Date.now() / 1000)}`);
  if (!items.length) return [empty("There is nothing to recommend."), dated];
  const sources = (item) => (item.explanation?.because_of ?? []).filter((id) => id !== sourceId);
  const titles = await getTitles(items.flatMap(sources));
  const labels = sourceId == null ? REASONS : LIKENESSES;
  const entry = (item) => {
    const links = sources(item).map((id) => itemLink(id, titles.get(id)));
    return html("li", {}, itemSummary(item), item.explanation && reasons(item.explanation, links, labels));
  };
  return [html("ol", { class: "numbered list" }, items.map(entry)), dated];
}

export function itemSummary({ item_id: id, title, categories, attributes }, ...chips) {
  const described = Object.entries(attributes ?? {}).map(([name, value]) => `${name}: ${attributeText(value)}`);
  const facts = [id, ...(categories ?? []), ...described.slice(0, ATTRIBUTES_SHOWN)];
  return [
    html("h3", { class: "clipped" }, itemLink(id, title), " ", chips),
    html("p", { class: "note clipped" }, joined(facts.map((fact) => html("bdi", {}, fact)), " · ")),
  ];
}

export const attributeText = (value) => (Array.isArray(value) ? value.join(", ") : String(value));

function reasons({ main, signals, topic_words: words }, [strongest, ...others], labels) {
  const [tone, label, lead = "Also goes with"] = labels.get(main) ?? ["grey", main];
  return html(
    "div",
    { class: "reasons" },
    html("p", { class: "clipped" }, label && chip(tone, label), strongest && [` ${lead} `, strongest]),
    html(
      "details",
      {},
      html("summary", {}, "Why?"),
      influences(signals),
      others.length > 0 && note("Also because of ", joined(others, "; ")),
      words.length > 0 && note("Words in common: ", html("bdi", {}, words.join(", "))),
    ),
  );
}

/** What lifts the item above the average candidate, and what holds it back, strongest first. */
function influences(signals) {
  const largest = Math.max(...Object.values(signals).map(Math.abs));
  const felt = Object.entries(signals).filter(([, value]) => Math.abs(value) > largest / 20);
  if (!felt.length) return note("Nothing sets it apart from the other items.");
  const row = ([name, value]) => [
    signalName(name),
    bar(0, Math.abs(value) / largest, value > 0 ? "green" : "amber"),
    value > 0 ? "raises it" : "lowers it",
  ];
  return bars(felt.sort(([, one], [, other]) => other - one).map(row));
}
