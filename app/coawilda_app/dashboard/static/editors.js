// Generic parts of a form. An editor has an `element`, and a `value()` that reads it as JSON.

import { html } from "./dom.js";
import { button } from "./widgets.js";

/** Tells the form of a change that was not typed. */
const announce = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** Any number of editors, each made by `editorOf(value)`. A new one starts from `blank()`. */
export function listEditor(values, editorOf, noun, blank) {
  const [editors, rows] = [new Set(), html("div", { class: "rows" })];
  const add = (value) => {
    const editor = editorOf(value);
    const drop = () => {
      editors.delete(editor);
      row.remove();
      announce(rows);
    };
    const remove = button("✕", drop, "quiet");
    remove.title = remove.ariaLabel = `Remove this ${noun}`;
    const row = html("div", { class: "row" }, editor.element, remove);
    editors.add(editor);
    rows.append(row);
    return row;
  };
  values.forEach(add);
  const addBlank = () => {
    add(blank(editors.size)).querySelector("input")?.focus();
    announce(rows);
  };
  return {
    element: html("div", {}, rows, button(`+ Add a ${noun}`, addBlank, "quiet link")),
    value: () => [...editors].map((editor) => editor.value()),
  };
}

/** For what the form has no fields for. While the text is not JSON, the form is invalid. */
export function jsonEditor(value, label) {
  const input = () => {
    try {
      value = JSON.parse(element.value);
      element.setCustomValidity("");
    } catch (error) {
      element.setCustomValidity(error.message);
    }
  };
  const text = JSON.stringify(value, null, 2);
  const rows = Math.min(Math.max(text.split("\n").length, 3), 12);
  const element = html("textarea", { rows, spellcheck: "false", "aria-label": label, input }, text);
  return { element, value: () => value };
}

export const numberInput = (value, attributes) => html("input", { type: "number", step: "any", value, ...attributes });

export const numberIn = (input) => (input.value === "" ? null : input.valueAsNumber);

const isBlank = (value) => value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);

/** Without the blank entries, except those that were `stored` so: a variant's empty list turns off the scenario's. */
export function compact(object, stored) {
  const isKept = ([name, value]) => !isBlank(value) || (stored[name] != null && isBlank(stored[name]));
  return Object.fromEntries(Object.entries(object).filter(isKept));
}
