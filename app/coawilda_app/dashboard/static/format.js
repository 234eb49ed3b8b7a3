// Numbers and times, in the reader's locale.

const NONE = "–";

function numbers(options) {
  const { format } = new Intl.NumberFormat(undefined, options);
  return (value) => (value == null ? NONE : format(value));
}

function times(options) {
  const { format } = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => (Number.isNaN(new Date(seconds * 1000).getTime()) ? NONE : format(seconds * 1000));
}

export const count = numbers({ maximumFractionDigits: 0 });
export const figure = numbers({ maximumSignificantDigits: 3 });
export const rough = numbers({ maximumSignificantDigits: 2 });
export const amount = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const score = numbers({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const percent = numbers({ style: "percent" });
export const finePercent = numbers({ style: "percent", maximumSignificantDigits: 2 });
export const change = numbers({ style: "percent", signDisplay: "exceptZero" });
export const fineChange = numbers({ style: "percent", signDisplay: "exceptZero", maximumFractionDigits: 1 });

export const clock = times({ timeStyle: "medium" });
const moment = times({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const day = times({ dateStyle: "medium" });
export const date = times({ dateStyle: "medium", timeStyle: "short" });

const UNITS = { second: 1, minute: 60, hour: 3600, day: 86400, month: 30.44 * 86400, year: 365.25 * 86400 };

/** In the largest unit of which there are at least two. */
export function duration(seconds) {
  if (seconds == null) return NONE;
  const [unit, size] = Object.entries(UNITS).findLast(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  const format = numbers({ style: "unit", unit, unitDisplay: "long", maximumFractionDigits: 0 });
  return seconds < 1 ? `< ${format(1)}` : format(seconds / size);
}

/** The shortest format that tells apart the times from `first` to `last`, and leaves no doubt about their date. */
export function timeFormat(first, last) {
  const age = Date.now() / 1000 - first;
  if (age < UNITS.day / 2) return clock;
  return last - first > 5 * UNITS.day ? day : age < 6 * UNITS.month ? moment : date;
}

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
