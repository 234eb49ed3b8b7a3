// What to do with a service that has no interactions yet.

import { storedKey } from "./api.js";
import { html } from "./dom.js";
import { plural } from "./format.js";
import { card, chip, note } from "./widgets.js";

export function firstSteps({ items }) {
  const base = new URL(".", location).href.replace(/\/$/, "");
  const curl = (path) => `curl ${base}/${path}${storedKey.get() ? ' -H "X-API-Key: $COAWILDA_WRITE_KEY"' : ""}`;
  const step = (title, text, command, done) =>
    html("li", {}, html("h3", {}, title, " ", done && chip("green", done)), note(text), html("pre", {}, command));
  const steps = [
    step(
      "Add your items",
      "A title and some text let a new item be recommended before anyone has clicked it.",
      `${curl("items")} -d '[{"item_id": "tea", "title": "Green tea"}, {"item_id": "pot", "title": "A tea pot"}]'`,
      items > 0 && `${plural(items, "item")} added`,
    ),
    step(
      "Say what users do",
      "Views, clicks and purchases all count, from the next list on.",
      `${curl("interactions")} -d '{"user_id": "ada", "item_id": "tea"}'`,
    ),
    step("Ask for a list", "Or look the user up here, under Users.", curl("recommend/ada")),
  ];
  const more = html(
    "p",
    {},
    ["If you have files of past events, ", html("code", {}, "coawilda replay FOLDER"), " loads them. "],
    [html("code", {}, "coawilda demo"), " shows this console on generated news. "],
    html("a", { href: "docs" }, "Read the API's docs."),
  );
  const lead = "The service is ready, and has nothing to learn from yet.";
  return card("whole", "Three steps to your first list", lead, html("ol", { class: "numbered" }, steps), more);
}
