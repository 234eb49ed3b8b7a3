// A user's list or an item's likes, with the reasons.

import { call } from "./api.js";
import { bar } from "./chart.js";
import { byId, empty, html, note, show } from "./dom.js";
import { signed } from "./format.js";

let lookups = 0;

export function watchLookups() {
  byId("lookup").addEventListener("submit", async (event) => {
    event.preventDefault();
    const mine = ++lookups;
    const find = byId("kind").value === "user" ? forUser : likeItem;
    const content = await find(byId("id").value).catch((error) => html("p", { class: "empty bad" }, error.message));
    if (mine === lookups) show(byId("list"), content);
  });
}

async function forUser(id) {
  const { items, personalized } = await call("recommend", { user_id: id, explain: true, metadata: true });
  const sources = new Set(items.flatMap((item) => item.explanation.because_of));
  const titles = new Map(await Promise.all([...sources].map(async (source) => [source, await titleOf(source)])));
  const lead = personalized ? "A personal list for " : "A new visitor's list, since nothing personal is known of ";
  return [note(lead, quoted(id)), listing(items, titles)];
}

async function likeItem(id) {
  if (isDots(id)) return empty("A browser cannot put this id in an address.");
  const path = `similar/${encodeURIComponent(id)}?explain=true&metadata=true`;
  try {
    const [{ items }, title] = await Promise.all([call(path), titleOf(id)]);
    return [note("Items like ", quoted(title)), listing(items)];
  } catch (error) {
    if (error.status === 404) return empty("No item has the id ", quoted(id), ".");
    throw error;
  }
}

const isDots = (id) => id === "." || id === "..";

const quoted = (text) => html("q", { dir: "auto" }, text);

/** An item with no title, or one that has since been deleted, goes by its id. */
async function titleOf(id) {
  const item = isDots(id) ? null : await call(`items/${encodeURIComponent(id)}`).catch(() => null);
  return item?.title || id;
}

/** Without `titles`, the history items behind each entry are left out. */
function listing(items, titles) {
  if (!items.length) return empty("There is nothing to recommend.");
  const largest = Math.max(...items.flatMap((item) => Object.values(item.explanation.signals)).map(Math.abs)) || 1;
  const signal = ([name, value]) =>
    html(
      "li",
      {},
      html("span", {}, name),
      bar(0.5, 0.5 + value / largest / 2, value < 0 ? "amber" : "blue"),
      html("b", {}, signed(value)),
    );
  const signals = (item) => html("ul", { class: "shares" }, Object.entries(item.explanation.signals).map(signal));
  return html("ol", {}, items.map((item) => html("li", {}, described(item, titles), signals(item))));
}

function described({ item_id: id, title, categories, explanation }, titles) {
  const { because_of: sources, topic_words: words } = explanation;
  const line = (...parts) => html("p", { class: "note clipped" }, parts);
  const because = titles && sources.map((source, place) => [place ? ", " : "Because of ", quoted(titles.get(source))]);
  return html(
    "div",
    {},
    html("h3", { class: "clipped", dir: "auto" }, title || id),
    line([id, ...categories].join(" · "), words.length > 0 && [" · Topic: ", html("bdi", {}, words.join(", "))]),
    because?.length > 0 && line(because),
  );
}
