// The options of a scenario or of a variant, as a form.

import { getTitles } from "./api.js";
import { fill, html } from "./dom.js";
import { compact, jsonEditor, listEditor, numberIn, numberInput } from "./editors.js";
import { filterEditor } from "./filter-editor.js";
import { findItems } from "./items.js";
import { debounced, field, inline, note, select, textInput } from "./widgets.js";

const RANKERS = [
  ["", "Default"],
  ["model", "The model"],
  ["trending", "Trending"],
  ["newest", "Newest first"],
  ["external", "Your own system"],
];

let pinEditors = 0;

export const fieldset = (title, help, ...children) =>
  html("fieldset", {}, html("legend", {}, title), help && note(help), children);

export function optionsEditor(stored, types) {
  const { filter, boost, pin, ranker, n, distinct, explore, ...others } = stored;
  const blankBoost = () => ({ filter: { "": "" }, factor: 2 });
  const editors = {
    filter: filterEditor(filter, types),
    boost: listEditor(boost ?? [], (each) => boostEditor(each, types), "boost", blankBoost),
    pin: listEditor(pin ?? [], pinEditor, "pin", (place) => ({ item_id: "", position: place + 1 })),
  };
  const rest = jsonEditor(others, "Other options, as JSON");
  const hasOthers = Object.keys(others).length > 0;
  const controls = {
    ranker: select(RANKERS, ranker ?? ""),
    n: numberInput(n, { min: 1, step: 1, placeholder: "default" }),
    distinct: textInput({ value: distinct, list: "attributes", placeholder: "attribute" }),
    explore: numberInput(explore, { min: 0, max: 1, placeholder: "default" }),
  };
  const element = html(
    "div",
    { class: "options" },
    html(
      "div",
      { class: "columns" },
      field("Ranked by", controls.ranker),
      field("Length", controls.n),
      field("One item for each", controls.distinct),
      field("Exploration, 0 to 1", controls.explore),
    ),
    fieldset("Filter", "Only items that meet every condition are listed.", editors.filter.element),
    fieldset("Boosts", "Matching items count as this many times as likely to be chosen.", editors.boost.element),
    fieldset("Pins", "An item at a fixed place.", editors.pin.element),
    html("details", { open: hasOthers }, html("summary", {}, "Other options, as JSON"), rest.element),
  );
  const read = () => {
    const fields = {
      ...Object.fromEntries(Object.entries(editors).map(([name, editor]) => [name, editor.value()])),
      ranker: controls.ranker.value,
      n: numberIn(controls.n),
      distinct: controls.distinct.value.trim(),
      explore: numberIn(controls.explore),
    };
    return { ...rest.value(), ...compact(fields, stored) };
  };
  // The form may spell the same options another way, and any change to a variant's would end its test.
  let isTouched = false;
  element.addEventListener("input", () => (isTouched = true));
  return { element, value: () => (isTouched ? read() : stored) };
}

function boostEditor(boost, types) {
  const [filter, factor] = [filterEditor(boost.filter, types), numberInput(boost.factor, { min: 0, required: true })];
  const element = html("div", { class: "inset" }, filter.element, inline("Factor ×", factor));
  return { element, value: () => ({ filter: filter.value(), factor: numberIn(factor) }) };
}

/** Typing words of a title suggests ids. */
function pinEditor(pin) {
  const [suggestions, title] = [html("datalist", { id: `pin-${++pinEditors}` }), note()];
  const suggest = async () => {
    const typed = id.value;
    const [{ items }, titles] = await Promise.all([findItems(typed), getTitles(typed ? [typed] : [])]);
    if (typed !== id.value) return;
    fill(suggestions, items.map((item) => html("option", { value: item.item_id, label: item.title })));
    fill(title, titles.get(typed) !== typed && titles.get(typed));
  };
  const input = debounced(() => suggest().catch(() => fill(suggestions))); // the preview reports a service that is away
  const label = "Item: type words of its title";
  const id = textInput({ value: pin.item_id, list: suggestions.id, required: true, "aria-label": label, input });
  id.placeholder = label;
  const position = numberInput(pin.position, { min: 1, step: 1, required: true });
  input();
  const element = html("div", { class: "pin" }, id, inline("at place", position), title, suggestions);
  return { element, value: () => ({ item_id: id.value, position: numberIn(position) }) };
}
