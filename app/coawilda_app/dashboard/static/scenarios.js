// The list of scenarios.

import { call } from "./api.js";
import { html } from "./dom.js";
import { conditionsOf } from "./filter-editor.js";
import { percent, plural } from "./format.js";
import { scenarioPage } from "./scenario.js";
import { address, area, card, chip, empty, form, heading, load, note, textInput } from "./widgets.js";

export function scenariosPage(parameters) {
  if (parameters.has("name")) return scenarioPage(parameters.get("name"));
  const list = area("scenarios");
  load(list, async () => {
    const { scenarios } = await call("scenarios");
    return scenarios.length ? html("ul", { class: "list" }, scenarios.map(entry)) : empty("There is no scenario yet.");
  });
  const label = "A name, such as home or cart";
  const name = textInput({ id: "name", required: true, pattern: ".*\\S.*", placeholder: label, "aria-label": label });
  const create = () => location.assign(address("scenarios", { name: name.value.trim() }));
  const about = "A scenario holds the rules for one place on your site, which asks for it with scenario=NAME.";
  return {
    content: [
      heading("Scenarios"),
      card("two-thirds", null, null, list),
      card("third", "New scenario", about, form({ class: "fields" }, create, name, html("button", {}, "Start"))),
    ],
  };
}

function entry({ name, options = {}, variants = {} }) {
  const counts = { condition: conditionsOf(options.filter ?? {}), boost: options.boost, pin: options.pin };
  const rules = Object.entries(counts).flatMap(([noun, list]) => (list?.length ? [plural(list.length, noun)] : []));
  const split = Object.entries(variants).map(([variant, { share }]) => `${variant} ${percent(share)}`);
  const link = html("a", { href: address("scenarios", { name }), dir: "auto" }, name);
  const title = html("h3", {}, link, " ", split.length > 1 && chip("violet", "A/B test"));
  return html("li", {}, title, note([...rules, ...split].join(" · ") || "No filter, boost or pin"));
}
