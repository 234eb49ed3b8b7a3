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
export const score = numbers({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const signed = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });
export const percent = numbers({ style: "percent" });
export const change = numbers({ style: "percent", signDisplay: "exceptZero" });

export const clock = times({ timeStyle: "medium" });
export const moment = times({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
export const date = times({ dateStyle: "medium", timeStyle: "short" });

export function ago(seconds) {
  if (seconds < 90) return `${count(Math.max(seconds, 0))} s ago`;
  return seconds < 90 * 60 ? `${count(seconds / 60)} min ago` : `${count(seconds / 3600)} h ago`;
}
