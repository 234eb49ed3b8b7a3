// A filter as rows of conditions, such as "price · is at most · 20".

import { html } from "./dom.js";
import { jsonEditor, listEditor } from "./editors.js";
import { attributeText } from "./list.js";
import { select, textInput } from "./widgets.js";

const OPERATORS = new Map([
  ["$eq", "is"],
  ["$ne", "is not"],
  ["$lt", "is below"],
  ["$lte", "is at most"],
  ["$gt", "is above"],
  ["$gte", "is at least"],
  ["$in", "is any of"],
  ["$nin", "is none of"],
  ["$all", "has all of"],
  ["$exists", "is set"],
]);
const TAKE_LISTS = ["$in", "$nin", "$all"];

/** `types` maps the attributes that are known to the JavaScript type of their values. */
export function filterEditor(filter, types) {
  const conditions = conditionsOf(filter ?? {});
  if (!conditions.every(([name, operator]) => !name.startsWith("$") && OPERATORS.has(operator))) {
    return jsonEditor(filter, "Filter, as JSON");
  }
  const list = listEditor(conditions, (each) => conditionEditor(each, types), "condition", () => ["", "$eq", ""]);
  return { element: list.element, value: () => filterOf(list.value()) };
}

/** Each is an attribute's name, an operator and a value. */
export function conditionsOf(filter) {
  return Object.entries(filter).flatMap(([name, test]) => {
    if (name === "$and") return test.flatMap(conditionsOf);
    if (test?.constructor !== Object) return [[name, "$eq", test]];
    return Object.entries(test).map(([operator, value]) => [name, operator, value]);
  });
}

function filterOf(conditions) {
  const tests = conditions.map(([name, operator, value]) => [name, operator === "$eq" ? value : { [operator]: value }]);
  const repeatsAName = new Set(tests.map(([name]) => name)).size < tests.length;
  return repeatsAName ? { $and: tests.map((test) => Object.fromEntries([test])) } : Object.fromEntries(tests);
}

function conditionEditor(stored, types) {
  const name = textInput({ value: stored[0], list: "attributes", required: true, "aria-label": "Attribute" });
  const operator = select([...OPERATORS], stored[1], { "aria-label": "Comparison" });
  const text = textInput({ value: attributeText(stored[2]), required: true, "aria-label": "Value" });
  name.placeholder = "attribute";
  const hint = () => {
    const example = TAKE_LISTS.includes(operator.value) ? "one, two" : "value";
    text.placeholder = operator.value === "$exists" ? "true or false" : example;
  };
  hint();
  // Text loses a value's type and the commas within it, so a row that was not touched keeps what was stored.
  let condition = stored;
  const input = () => {
    hint();
    const type = operator.value === "$exists" ? "boolean" : types.get(name.value.trim());
    const values = TAKE_LISTS.includes(operator.value) && text.value.split(",").map((part) => typed(part, type));
    condition = [name.value.trim(), operator.value, values || typed(text.value, type)];
  };
  return { element: html("div", { class: "condition", input }, name, operator, text), value: () => condition };
}

/** "42" is a number, unless the attribute is known to hold text. */
function typed(text, type) {
  const word = text.trim();
  if (type === "string") return word;
  if (word === "true" || word === "false") return word === "true";
  return word !== "" && Number.isFinite(Number(word)) ? Number(word) : word;
}
