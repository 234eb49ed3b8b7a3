// One episode of drift, as an editor would read it.

import { html } from "./dom.js";
import { count, date, duration, figure, percent, plural, score } from "./format.js";
import { address, chip, itemLink, note } from "./widgets.js";

const HEADLINE_WORDS = 3;

export const episodeName = (episode) => `${episode.kind}-${episode.position}`;

/** A change of subject often shifts behaviour just after, and is the better account of both. */
export function mainEpisode(episodes) {
  const [latest, text] = [episodes.at(-1), episodes.findLast(({ kind }) => kind === "text")];
  return text && latest.time - text.time < 86400 ? text : latest;
}

export function headline({ kind, mean_before: before, mean_after: after, rising_words: rising }) {
  if (kind === "behaviour") return `Choices became ${after > before ? "easier" : "harder"} to foresee`;
  const words = rising.slice(0, HEADLINE_WORDS).map(({ word }) => word);
  return words.length ? `More about ${words.join(", ")}` : "The subjects changed";
}

export function episodeSummary(episode, titles) {
  const more = html("a", { href: address("drift", { episode: episodeName(episode) }) }, "See all changes");
  return [explanation(episode, titles, { brief: true }), html("p", { class: "more" }, more)];
}

export function explanation(episode, titles, { brief } = {}) {
  const body = episode.kind === "text" ? ofText(episode, titles, brief) : ofBehaviour(episode);
  return html("article", {}, html("h3", { dir: "auto" }, headline(episode)), timing(episode), body);
}

function timing({ time, document, began_time: began, began_document: beganDocument }) {
  const when = (at, number) => [html("b", {}, date(at)), number != null && ` (item ${count(number)})`];
  if (began == null) return html("p", { class: "timing" }, "Detected ", when(time, document), ".");
  const delay = time > began && `, ${duration(time - began)} later`;
  const detected = [". Detected ", when(time, document), delay, "."];
  return html("p", { class: "timing" }, "Began about ", when(began, beganDocument), detected);
}

function ofText(episode, titles, brief) {
  const link = (id) => itemLink(id, Object.hasOwn(titles, id) && titles[id]);
  const side = (name, tone, way, examples) =>
    column(name, tone, episode[`${way}_words`], brief ? [] : episode[`${way}_topics`], examples.map(link));
  const sides = [
    side("Rising", "green", "rising", episode.examples_after),
    side("Falling", "amber", "falling", episode.examples_before),
  ];
  return [html("div", { class: "sides" }, sides), !brief && method(episode)];
}

function column(name, tone, words, topics, examples) {
  const shift = ({ before, after }) => html("small", {}, `${percent(before)} → ${percent(after)}`);
  const word = (change) => chip(tone, html("bdi", {}, change.word), " ", shift(change));
  const topic = (change) => html("li", {}, "Topic: ", html("bdi", {}, change.words.join(", ")), " ", shift(change));
  return html(
    "div",
    { class: tone },
    html("h4", {}, name),
    words.length ? html("p", { class: "chips" }, words.map(word)) : note("No word stands out."),
    html("ul", {}, topics.map(topic), examples.map((link) => html("li", { class: "example" }, link))),
  );
}

function method({ detector, mean_before: before, mean_after: after, retrained, ...episode }) {
  const series = detector === "likelihood" ? "The familiarity of new items" : `The share of ${detector}`;
  return note(
    "Percentages are the share of items with that word or topic, before and after. ",
    `${series} went from ${figure(before)} over ${plural(episode.size_before, "item")} `,
    `to ${figure(after)} over ${count(episode.size_after)}. `,
    retrained.length > 0 && `Retrained on ${plural(episode.retrained_on, "item")}: the ${retrained.join(" and the ")}.`,
  );
}

function ofBehaviour(episode) {
  return [
    html(
      "p",
      {},
      `The model's live quality went from ${score(episode.mean_before)} over ${plural(episode.size_before, "sample")} `,
      `to ${score(episode.mean_after)} over ${count(episode.size_after)}.`,
    ),
    note(
      "A big story, a campaign or a new page layout can do this, and so can a fault in your events. ",
      "The model learns from every event, so it needs no retraining.",
    ),
  ];
}
