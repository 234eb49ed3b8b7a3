// The report of a scenario's A/B test.

import { call, nullOn } from "./api.js";
import { html, show, svg } from "./dom.js";
import { amount, count, date, fineChange, percent } from "./format.js";
import { area, bar, card, chip, note, notice, quoted, table } from "./widgets.js";

const REFRESH_MS = 5000;

export function reportCard(name) {
  const target = area("report");
  const element = card("whole", "A/B report", null, target);
  element.hidden = true;
  let asked = Date.now();
  const refresh = async () => {
    asked = Date.now();
    try {
      const report = await call("scenario/report", { query: { name } }).catch(nullOn(404));
      element.hidden = !report || !(hasVariants(report) || report.earlier.length);
      if (!element.hidden) show(target, hasVariants(report) && results(report), report.earlier.map(earlierTest));
      return report ?? undefined;
    } catch (error) {
      element.hidden = false;
      show(target, notice("red", error.message));
    }
  };
  return { element, refresh, refreshIfOld: () => Date.now() - asked > REFRESH_MS && refresh() };
}

const hasVariants = (report) => Object.keys(report.variants).length > 0;

const earlierTest = (report) =>
  html("details", {}, html("summary", {}, `An earlier test, which ended on ${date(report.ended)}`), results(report));

function results({ started, ended, baseline, variants, warnings }) {
  const rivals = Object.entries(variants).filter(([, variant]) => variant.lift);
  const types = [...new Set(Object.values(variants).flatMap((variant) => Object.keys(variant.conversions)))];
  const hasValue = Object.values(variants).some((variant) => variant.value);
  const columns = ["Variant", "Share", "Users", "Lists shown", "Clicks", "Clicks per list", ...types];
  if (hasValue) columns.push("Value");
  const row = ([name, variant]) => [
    [html("bdi", {}, name), " ", name === baseline && chip("grey", "baseline")],
    percent(variant.share),
    ...[variant.users, variant.lists, variant.clicks].map(count),
    amount(variant.clicks_per_list),
    ...types.map((type) => count(Object.hasOwn(variant.conversions, type) ? variant.conversions[type] : 0)),
    ...(hasValue ? [amount(variant.value)] : []),
  ];
  return [
    started != null && note(`Started on ${date(started)}`, ended != null && `, and ended on ${date(ended)}`),
    warnings.map((warning) => notice("amber", warning)),
    rivals.map(([name, { lift }]) => comparison(name, baseline, lift, hasValue)),
    html("div", { class: "wide" }, table(columns, Object.entries(variants).map(row), "stacked")),
    note("A bar spans the plausible changes per user. Look as often as you like: green or red is a clear result."),
  ];
}

function comparison(name, baseline, { clicks, conversions, value }, hasValue) {
  const measures = [["clicks", clicks], ...Object.entries(conversions), ...(hasValue ? [["value", value]] : [])];
  const clear = measures.filter(([, lift]) => lift.significant);
  const side = (word, isAhead) => {
    const names = clear.filter(([, lift]) => isRise(lift) === isAhead).map(([measure]) => measure);
    return names.length ? [`${word} on ${names.join(", ")}`] : [];
  };
  const standing = [...side("ahead", true), ...side("behind", false)].join(", and ");
  const verdict = standing
    ? [quoted(name), ` is ${standing}, against `, quoted(baseline)]
    : ["No clear difference between ", quoted(name), " and ", quoted(baseline)];
  const ends = measures.flatMap(([, { low, estimate, high }]) => [low, estimate, high]);
  const reach = 1.1 * Math.min(Math.max(...ends.map((end) => Math.abs(end ?? 0)), 0.01), 2);
  const rows = measures.map(([measure, lift]) => liftRow(measure, lift, reach));
  return html("div", { class: "comparison" }, html("h3", {}, verdict), html("ul", { class: "lifts" }, rows));
}

const isRise = ({ low }) => low > 0;

/** The bar's ends stand for a change of `reach` either way, which is also where an unbounded interval ends. */
function liftRow(measure, lift, reach) {
  const { estimate, low, high, significant } = lift;
  const place = (change) => Math.min(Math.max(0.5 + change / reach / 2, 0), 1);
  const tone = !significant ? "grey" : isRise(lift) ? "green" : "red";
  const marks = [
    svg("line", { x1: "50%", x2: "50%", y1: -6, y2: 14 }),
    estimate != null && svg("circle", { cx: `${100 * place(estimate)}%`, cy: "50%", r: 5 }),
  ];
  const upTo = high == null ? "or more" : `to ${fineChange(high)}`;
  const range = low == null ? "too early to tell" : `${fineChange(low)} ${upTo}`;
  const drawn = bar(place(low ?? -reach), place(high ?? reach), `${tone} interval`, marks);
  return html("li", {}, html("bdi", {}, measure), html("b", {}, fineChange(estimate)), drawn, html("small", {}, range));
}
