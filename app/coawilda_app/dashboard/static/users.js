// One user's list, beside what they have done.

import { callWithWriteKey } from "./access.js";
import { call, getTitles, nullOn } from "./api.js";
import { html } from "./dom.js";
import { date, plural } from "./format.js";
import { getList, rankedList } from "./list.js";
import { address, area, button, card, chip, empty, form, heading, itemLink, joined, load } from "./widgets.js";
import { note, quoted, textInput } from "./widgets.js";

const HISTORY_SHOWN = 12;
const EXAMPLES = 5;

export const userInput = (value) =>
  textInput({ id: "user", value, placeholder: "A user's id, or none", "aria-label": "User id" });

/** The list for an id as it was typed. Spaces around it are mostly slips of pasting, but an id may have them. */
export async function listForUser(typed, options) {
  const ask = (id) => getList("recommend", { ...options, ...(id && { user_id: id }) });
  const id = typed.trim();
  const asTyped = id !== typed && (await ask(typed));
  return asTyped?.personalized ? asTyped : ask(id);
}

export function whoseList({ user_id: id, personalized }) {
  if (id == null) return note("The list for a new visitor");
  return note(personalized ? "A personal list for " : "Nothing personal shaped this list for ", quoted(id));
}

export function usersPage(parameters) {
  const typed = parameters.get("id") ?? "";
  const [input, list, past, examples] = [userInput(typed), area("list"), area("history"), area("examples")];
  const lookUp = () => {
    const answer = listForUser(typed, {});
    load(list, async () => [whoseList(await answer), await rankedList(await answer)]);
    load(past, async () => historyOf((await answer.catch(() => ({}))).user_id, past));
  };
  const submit = () => (input.value === typed ? lookUp() : location.assign(address("users", { id: input.value })));
  lookUp();
  load(examples, someUsers);
  const box = form({ class: "fields" }, submit, input, html("button", { class: "primary" }, "Show"));
  return {
    content: [
      heading("Users"),
      card("whole", null, null, box, examples),
      card("two-thirds", "Their list", null, list),
      card("third", "What they did", "Newest first", past),
    ],
  };
}

/** Listing users takes the write key, which is not worth asking for here. */
async function someUsers() {
  const { users = [] } = (await call("users", { query: { n: EXAMPLES } }).catch(() => null)) ?? {};
  const link = (id) => html("a", { href: address("users", { id }), dir: "auto" }, id);
  return users.length > 0 && html("p", { class: "note clipped" }, "For example: ", joined(users.map(link), ", "));
}

async function historyOf(id, target, send = (...request) => call(...request).catch(nullOn(403))) {
  if (id == null) return empty("Enter an id to see what that user did.");
  const noneIfUnknown = (error) => nullOn(404)(error) ?? { interactions: [] };
  const user = await send("user", { query: { user_id: id } }).catch(noneIfUnknown);
  if (!user) {
    const withKey = () => load(target, () => historyOf(id, target, callWithWriteKey));
    return empty("A history is personal, so it needs the write key. ", button("Enter it", withKey));
  }
  if (!user.interactions.length) return empty("Nothing is stored for this id.");
  const latest = user.interactions.slice(-HISTORY_SHOWN).reverse();
  const titles = await getTitles(latest.map((event) => event.item_id));
  const entry = ({ item_id: item, type, timestamp }) => [
    html("p", { class: "clipped" }, itemLink(item, titles.get(item))),
    note(chip("grey", type), " ", date(timestamp)),
  ];
  return [
    html("ul", { class: "list" }, latest.map((event) => html("li", {}, entry(event)))),
    note(`${plural(user.interactions.length, "interaction")} stored`),
  ];
}
