// The first page: how the lists are doing, and whether the service is told what it needs to know.

import { html, show } from "./dom.js";
import { episodeSummary, mainEpisode } from "./episode.js";
import { firstSteps } from "./first-steps.js";
import { amount, count, duration, figure, finePercent, percent, plural } from "./format.js";
import { qualityPanel } from "./quality.js";
import { area, card, chip, empty, note, notice, table, tile } from "./widgets.js";

const MANY_UNKNOWN = 0.05;
const TYPES_SHOWN = 50;

export function overviewPage() {
  const [steps, tiles] = [area("steps"), html("dl", { id: "tiles", class: "tiles" })];
  const [exposure, types, changes, quality] = [area("exposure"), area("types"), area("changes"), qualityPanel()];
  const panels = html(
    "div",
    { class: "contents" },
    tiles,
    quality.element,
    card("third", "Exposure", "What your pages have shown", exposure),
    card("two-thirds", "What changed", "The latest change in your items' subjects, or in users' behaviour", changes),
    card("third", "Event types", "What users did, and how much it counts", types),
  );
  const update = ({ overview, drift }) => {
    const { stats } = overview;
    panels.hidden = !stats.items && !stats.interactions;
    show(steps, !stats.interactions && firstSteps(stats), unknownIdsNotice(stats));
    show(tiles, headlineTiles(overview));
    quality.update(overview);
    show(exposure, exposureFigures(overview));
    show(types, eventTypes(stats));
    const episode = mainEpisode(drift.events);
    show(changes, episode ? episodeSummary(episode, drift.titles) : empty("No change has been detected."));
  };
  return { content: [steps, panels], update };
}

function headlineTiles({ stats, quality, click_through: clickThrough }) {
  const total = (name) => Object.values(clickThrough).reduce((sum, kind) => sum + kind[name], 0);
  const [lists, clicks] = [total("lists"), total("clicks")];
  return [
    tile("Items", count(stats.items), "in the catalogue"),
    tile("Users", count(stats.users), "known to the model"),
    tile("Interactions", count(stats.interactions), `${plural(stats.impressions, "item")} shown`),
    tile("Clicks per list", amount(lists ? clicks / lists : null), `${plural(lists, "list")} since the start`),
    tile("Choices in the top 10", percent(quality.model.hit_rate), `trending: ${percent(quality.trending.hit_rate)}`),
  ];
}

/** A site with no catalogue has only unknown ids, and that is no fault. */
function unknownIdsNotice({ item_events: itemEvents, unknown_item_share: share }) {
  if (!itemEvents || !(share >= MANY_UNKNOWN)) return null;
  const advice = "Those items are in no list. Check that your pages and your catalogue use the same ids.";
  return notice("amber", html("b", {}, `${percent(share)} of events name an item that was never posted. `), advice);
}

function exposureFigures({ stats, exposure }) {
  if (!stats.impressions) {
    return empty("To see coverage, have your pages report what they show, with the event type “impression”.");
  }
  return html(
    "dl",
    { class: "facts" },
    tile("Coverage", percent(exposure.coverage), "of the catalogue was shown in the last day"),
    tile("The ten most shown", percent(exposure.top_ten_share), "of recent places went to them"),
    tile("New items", percent(exposure.new_items_shown), "of the newest have been shown"),
    tile("First showing", duration(exposure.seconds_to_first_impression), "after publishing, typically"),
  );
}

function eventTypes({ types, unknown_item_events: unknown, unknown_item_share: share }) {
  const met = Object.entries(types).sort(([, one], [, other]) => other.events - one.events);
  if (!met.length) return empty("No interaction has come yet.");
  const row = ([name, { weight, events }]) => [html("bdi", {}, name), count(events), weightChip(weight)];
  return [
    html("div", { class: "scrolls" }, table(["Type", "Events", "Weight"], met.slice(0, TYPES_SHOWN).map(row))),
    met.length > TYPES_SHOWN && note(`And ${count(met.length - TYPES_SHOWN)} rarer types, which /stats lists.`),
    note(`On ids that were never posted: ${plural(unknown, "event")} (${finePercent(share)}).`),
  ];
}

function weightChip(weight) {
  if (!weight) return chip("grey", "neutral");
  return weight > 0 ? chip("green", `for ×${figure(weight)}`) : chip("red", `against ×${figure(-weight)}`);
}
