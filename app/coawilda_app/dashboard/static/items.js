// Finding an item by its title, and one item with those like it.

import { callWithWriteKey } from "./access.js";
import { call, getItem } from "./api.js";
import { html } from "./dom.js";
import { date } from "./format.js";
import { attributeText, getList, itemSummary, rankedList } from "./list.js";
import { address, area, button, card, chip, debounced, empty, form, heading, load } from "./widgets.js";
import { note, quoted, textInput } from "./widgets.js";

const PAGE = 20;
const TEXT_SHOWN = 1500;

export const itemsPage = (parameters) =>
  parameters.has("id") ? itemPage(parameters.get("id")) : searchPage(parameters.get("q") ?? "");

export const findItems = (words, cursor) =>
  call("items", { query: { n: PAGE, ...(words.trim() && { q: words.trim() }), ...(cursor && { cursor }) } });

function searchPage(words) {
  const results = area("results");
  const search = () => {
    if (input.isConnected) history.replaceState(null, "", address("items", { q: input.value })); // for the Back button
    load(results, () => matches(input.value));
  };
  const label = "Words of a title, or an id";
  const input = textInput({ id: "search", type: "search", value: words, placeholder: label, "aria-label": label });
  search();
  const box = form({ class: "fields", role: "search", input: debounced(search) }, search, input);
  return { content: [heading("Items"), card("whole", null, null, box, results)] };
}

async function matches(words, cursor) {
  const { items, cursor: next } = await findItems(words, cursor);
  if (!items.length && !next && !cursor) {
    return words.trim() ? empty("No title or id has ", quoted(words.trim()), ".") : empty("The catalogue is empty.");
  }
  const more = html("div", {}, next && button("Show more", () => load(more, () => matches(words, next))));
  return [html("ul", { class: "list" }, items.map((item) => html("li", {}, itemSummary(item, states(item))))), more];
}

/** What keeps an item out of every list. */
function states({ hidden, timestamp, expires_at: expires }) {
  const now = Date.now() / 1000;
  return [
    hidden && chip("red", "Hidden"),
    expires != null && expires <= now && chip("amber", "Expired"),
    timestamp > now && chip("violet", "Not yet published"),
  ];
}

function itemPage(id) {
  const content = html("div", { class: "contents" });
  const open = () => load(content, () => describe(id, open));
  open();
  return { content };
}

async function describe(id, reopen) {
  const item = await getItem(id);
  if (!item) return card("whole", null, null, empty("No item has the id ", quoted(id), "."));
  const [list, outcome] = [area("list"), area("outcome")];
  load(list, async () => rankedList(await getList("similar", { item_id: id }), id));
  const toggle = async () => {
    const request = { method: "PATCH", query: { item_id: id }, body: { hidden: !item.hidden } };
    if (await callWithWriteKey("item", request)) reopen();
  };
  const hide = button(item.hidden ? "Show in lists again" : "Hide from every list", () => load(outcome, toggle));
  return [
    heading(item.title || id, states(item)),
    card("third", "The item", null, details(item), hide, outcome),
    card("two-thirds", "Items like it", "What a “related items” box would show beside it", list),
  ];
}

function details({ item_id: id, text = "", categories = [], attributes, timestamp, expires_at: expires }) {
  const rows = [
    ["Id", id],
    ["Published", timestamp == null ? "" : date(timestamp)],
    ["Expires", expires == null ? "" : date(expires)],
    ["Categories", categories.join(", ")],
    ...Object.entries(attributes ?? {}).map(([name, value]) => [name, attributeText(value)]),
  ];
  const row = ([name, value]) => value !== "" && [html("dt", {}, name), html("dd", { dir: "auto" }, value)];
  const start = text.length > TEXT_SHOWN ? `${text.slice(0, TEXT_SHOWN)}…` : text;
  return [html("dl", { class: "details" }, rows.map(row)), start !== "" && note(html("bdi", {}, start))];
}
