// One episode of drift, as an editor would read it.

import { html, note } from "./dom.js";
import { count, figure, percent, score } from "./format.js";

const HEADLINE_WORDS = 3;

export function headline(episode) {
  if (episode.kind === "behaviour") return `Quality ${episode.mean_after > episode.mean_before ? "rose" : "fell"}`;
  const words = episode.rising_words.slice(0, HEADLINE_WORDS).map(({ word }) => word);
  return words.join(", ") || "The text changed";
}

export function explanation(episode, titles) {
  return html("article", {}, episode.kind === "text" ? ofText(episode, titles) : ofBehaviour(episode));
}

function ofText(episode, titles) {
  const { detector, mean_before: before, mean_after: after, retrained } = episode;
  const series = detector === "likelihood" ? "The likelihood" : `The share of ${detector}`;
  const named = (ids) => ids.map((id) => (Object.hasOwn(titles, id) && titles[id]) || id);
  return [
    html("h3", {}, `The text changed at document ${count(episode.document)}`),
    note(
      `${series} went from ${figure(before)} over ${count(episode.size_before)} documents `,
      `to ${figure(after)} over ${count(episode.size_after)}. `,
      retrained.length > 0 && `Retrained on ${count(episode.retrained_on)}: the ${retrained.join(" and the ")}.`,
    ),
    html(
      "div",
      { class: "sides" },
      side("Rising", "green", episode.rising_words, episode.rising_topics, named(episode.examples_after)),
      side("Falling", "amber", episode.falling_words, episode.falling_topics, named(episode.examples_before)),
    ),
  ];
}

function side(name, style, words, topics, examples) {
  const shift = ({ before, after }) => html("small", {}, `${percent(before)} → ${percent(after)}`);
  const chip = (change) => html("li", {}, html("bdi", {}, change.word), " ", shift(change));
  const topic = (change) => html("li", {}, "Topic: ", html("bdi", {}, change.words.join(", ")), " ", shift(change));
  const example = (title) => html("li", { class: "clipped" }, html("q", { dir: "auto" }, title));
  return html(
    "div",
    { class: style },
    html("h4", {}, name),
    words.length ? html("ul", { class: "chips" }, words.map(chip)) : note("No word stands out."),
    html("ul", {}, topics.map(topic), examples.map(example)),
  );
}

function ofBehaviour(episode) {
  return [
    html("h3", {}, "Users' behaviour changed"),
    html(
      "p",
      {},
      `The model's live DCG went from ${score(episode.mean_before)} over ${count(episode.size_before)} samples `,
      `to ${score(episode.mean_after)} over ${count(episode.size_after)}.`,
    ),
    note("This was found in how well the lists foresaw users' choices, not in the items' text. It retrains nothing."),
  ];
}
