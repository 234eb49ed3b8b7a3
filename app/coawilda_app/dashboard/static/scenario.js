// One scenario: its A/B report, a form for its rules, and a preview that follows the form.

import { callWithWriteKey } from "./access.js";
import { call, nullOn } from "./api.js";
import { fill, html } from "./dom.js";
import { listEditor, numberIn, numberInput } from "./editors.js";
import { reportCard } from "./experiment.js";
import { clock } from "./format.js";
import { rankedList } from "./list.js";
import { fieldset, optionsEditor } from "./options-editor.js";
import { listForUser, userInput, whoseList } from "./users.js";
import { address, area, button, card, chip, debounced, empty, form, heading, load } from "./widgets.js";
import { inline, note, select, textInput } from "./widgets.js";

const ITEMS_SAMPLED = 200;

export function scenarioPage(name) {
  const content = html("div", { class: "contents" });
  const report = reportCard(name);
  load(content, async () => {
    const [stored, types, { baseline } = {}] = await Promise.all([
      call("scenario", { query: { name } }).catch(nullOn(404)),
      attributeTypes(),
      report.refresh(),
    ]);
    const draft = scenarioEditor(stored ?? {}, baseline, types);
    const preview = previewCard(draft);
    const rules = rulesCard(name, draft, stored, report.refresh);
    rules.addEventListener("input", debounced(preview.refresh));
    preview.refresh();
    return [heading(name), report.element, rules, preview.element];
  });
  return { content, update: report.refreshIfOld };
}

/** The names to suggest, and how to read what is typed for them. */
async function attributeTypes() {
  const { items } = await call("items", { query: { n: ITEMS_SAMPLED } });
  const found = items.flatMap((item) => Object.entries(item.attributes ?? {}));
  const types = found.map(([name, value]) => [name, Array.isArray(value) ? "string" : typeof value]);
  return new Map([...types, ["categories", "string"], ["age_hours", "number"]]);
}

function scenarioEditor(scenario, baseline, types) {
  const options = optionsEditor(scenario.options ?? {}, types);
  const blank = (place) => [String.fromCharCode(97 + place), { share: 0.5 }];
  const stored = Object.entries(scenario.variants ?? {});
  stored.sort(([one], [other]) => (other === baseline) - (one === baseline));
  const variants = listEditor(stored, (each) => variantEditor(each, types), "variant", blank);
  const help = "Each user stays in one variant. The first is the baseline, and the shares add up to 100%.";
  const names = html("datalist", { id: "attributes" }, [...types.keys()].map((value) => html("option", { value })));
  const element = html("div", {}, options.element, fieldset("A/B test", help, variants.element), names);
  const isValid = () => {
    const seen = new Set();
    for (const input of element.querySelectorAll(".variant-name")) {
      input.setCustomValidity(seen.has(input.value) ? "Another variant has this name." : "");
      seen.add(input.value);
    }
    return !element.querySelector(":invalid");
  };
  return { element, isValid, value: () => ({ options: options.value(), variants: inOrder(variants.value()) }) };
}

/** The first variant is the baseline, but a plain object would put a name such as "2" before it. */
const inOrder = (entries) => new Proxy(Object.fromEntries(entries), { ownKeys: () => entries.map(([name]) => name) });

/** A test's results would mix two things if a variant changed, so the service starts it afresh. */
function endsTest(before, after) {
  const kept = Object.keys(before).filter((name) => Object.hasOwn(after, name));
  const differs = (name) => JSON.stringify(before[name].options ?? {}) !== JSON.stringify(after[name].options);
  return Object.keys(before).length > 1 && (!kept.length || kept.some(differs));
}

function variantEditor([variant, { share, options = {} }], types) {
  const name = textInput({ class: "variant-name", value: variant, required: true, "aria-label": "Variant's name" });
  const percentage = numberInput(Number((100 * share).toPrecision(12)), { min: 0, max: 100, required: true });
  const own = optionsEditor(options, types);
  const help = note("Its filter is added to the scenario's. Whatever else you set here replaces the scenario's.");
  const element = html(
    "div",
    { class: "inset variant" },
    html("div", { class: "pin" }, name, inline(percentage, "% of users")),
    html("details", {}, html("summary", {}, "What it does differently"), help, own.element),
  );
  const readShare = () => (percentage.value === percentage.defaultValue ? share : numberIn(percentage) / 100);
  return { element, value: () => [name.value, { share: readShare(), options: own.value() }] };
}

function rulesCard(name, draft, stored, onSaved) {
  const [state, outcome] = [html("span", { id: "state", role: "status" }), area("outcome")];
  const save = async () => {
    const body = draft.value();
    if (endsTest(stored?.variants ?? {}, body.variants) && !confirm("This ends the running A/B test. Save?")) return;
    if (!(await callWithWriteKey("scenario", { method: "PUT", query: { name }, body }))) return;
    stored = body;
    fill(state, chip("green", `Saved at ${clock(Date.now() / 1000)}`));
    remove.hidden = false;
    onSaved();
  };
  const erase = async () => {
    if (!confirm(`Delete “${name}” and its results? Requests that name it will be refused.`)) return;
    const receipt = await callWithWriteKey("scenario", { method: "DELETE", query: { name } });
    if (receipt) location.assign(address("scenarios"));
  };
  const remove = button("Delete", () => load(outcome, erase), "quiet bad");
  remove.hidden = !stored;
  const input = () => {
    draft.isValid();
    fill(state, chip("amber", "Not saved"));
  };
  if (!stored) input();
  // A browser cannot point at a faulty field that is folded away.
  const unfold = ({ target }) => {
    for (const details of draft.element.querySelectorAll("details")) details.open ||= details.contains(target);
  };
  draft.element.addEventListener("invalid", unfold, { capture: true });
  const actions = html("div", { class: "actions" }, html("button", { class: "primary" }, "Save"), state, remove);
  const fields = form({ id: "rules", input }, () => load(outcome, save), draft.element, outcome, actions);
  return card("half", "Rules", "Your site follows them as soon as you save.", fields);
}

function previewCard(draft) {
  const [user, list] = [userInput(""), area("list")];
  const variant = select([], null, { id: "variant", "aria-label": "Variant" });
  const refresh = () => {
    if (!draft.isValid()) return load(list, async () => empty("Complete the rules to see their list."));
    const { options, variants } = draft.value();
    const names = Object.keys(variants);
    const chosen = names.includes(variant.value) ? variant.value : names[0];
    fill(variant, names.map((value) => html("option", { value, selected: value === chosen }, `Variant: ${value}`)));
    variant.hidden = !names.length;
    load(list, () => preview(user.value, combined(options, variants[chosen]?.options ?? {})));
  };
  const box = form({ class: "fields", input: debounced(refresh) }, refresh, user, variant);
  return { element: card("half", "Preview", "With the rules in the form, saved or not", box, list), refresh };
}

/** As the service combines them: both filters hold, and the variant's other options win. */
function combined(options, own) {
  const both = options.filter && own.filter && { filter: { $and: [options.filter, own.filter] } };
  return { ...options, ...own, ...both };
}

async function preview(user, options) {
  if (options.ranker === "external") return empty("Your own system makes this list.");
  const answer = await listForUser(user, options);
  return [whoseList(answer), await rankedList(answer)];
}
