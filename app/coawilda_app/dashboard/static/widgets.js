// The small parts that pages are made of.

import { fill, html, svg } from "./dom.js";

export const note = (...children) => html("p", { class: "note" }, ...children);

export const empty = (...children) => html("p", { class: "empty" }, ...children);

export const notice = (tone, ...children) => html("p", { class: `notice ${tone}` }, ...children);

export const chip = (tone, ...children) => html("span", { class: `chip ${tone}` }, ...children);

export const quoted = (text) => html("q", { dir: "auto" }, text);

export const area = (id) => html("div", { id });

export const joined = (parts, separator) => parts.map((part, place) => [place > 0 && separator, part]);

/** The address of one of the console's pages. Browsers do not send what follows the # to any server. */
export const address = (page, parameters) => `#${page}${parameters ? `?${new URLSearchParams(parameters)}` : ""}`;

export const itemLink = (id, title) => html("a", { href: address("items", { id }), dir: "auto" }, title || id);

export const heading = (title, ...aside) =>
  html("div", { class: "heading" }, html("h1", { class: "clipped", dir: "auto" }, title), aside);

/** `width` is "third", "half", "two-thirds" or "whole". */
export const card = (width, title, subtitle, ...children) =>
  html("section", { class: `card ${width}` }, title && html("h2", {}, title), subtitle && note(subtitle), children);

export function tile(name, value, aside, tone = "") {
  const figures = html("dd", {}, html("b", { class: tone }, value), html("small", {}, aside));
  return html("div", {}, html("dt", {}, name), figures);
}

export const button = (label, click, style = "") => html("button", { type: "button", class: style, click }, label);

export const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);

export const inline = (...children) => html("label", { class: "inline" }, children);

export const textInput = (attributes) => html("input", { autocomplete: "off", autocapitalize: "off", ...attributes });

/** `choices` are pairs of a value and its label. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, label]) => html("option", { value, selected: value === chosen }, label);
  return html("select", attributes, choices.map(option));
}

/** A form that is handled here, and never sent anywhere. */
export function form(attributes, onSubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return html("form", { ...attributes, submit }, children);
}

/** On a narrow screen, each row of a `stacked` table becomes a block in which the cells show their columns' names. */
export function table(columns, rows, style = "") {
  const cell = (content, place) => html("td", { "data-column": columns[place] }, content);
  const row = (cells) => html("tr", {}, cells.map(cell));
  const head = html("tr", {}, columns.map((name) => html("th", { scope: "col" }, name)));
  return html("table", { class: style }, html("thead", {}, head), html("tbody", {}, rows.map(row)));
}

/** A bar that is filled between two shares of its width. */
export function bar(from, to, tone, ...marks) {
  const filled = { x: `${100 * Math.min(from, to)}%`, width: `${100 * Math.abs(to - from)}%`, height: "100%", rx: 3 };
  return svg("svg", { class: `bar ${tone}`, "aria-hidden": "true" }, svg("rect", filled), marks);
}

/** Each row is a name, a bar and a figure. */
export function bars(rows) {
  const row = ([name, drawn, text]) => html("li", {}, html("bdi", {}, name), drawn, html("b", {}, text));
  return html("ul", { class: "bars" }, rows.map(row));
}

const latestLoads = new WeakMap();

/** Fills the target with what `build` gives, or with why it failed. A slow answer never replaces a later one. */
export async function load(target, build) {
  const mine = {};
  latestLoads.set(target, mine);
  target.ariaBusy = "true";
  const content = await build().catch((error) => notice("red", error.message));
  if (latestLoads.get(target) !== mine) return;
  target.ariaBusy = null;
  fill(target, content);
}

const TYPING_PAUSE_MS = 250;

/** Runs `action` once the reader has paused. */
export function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MS);
  };
}
