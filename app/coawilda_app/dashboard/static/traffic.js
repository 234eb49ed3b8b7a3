// Traffic and latency. The service keeps only totals, so the curves are the differences between polls.

const MONITORING = /^\/(overview|metrics|drift|topics|healthz|readyz|dashboard.*)?$/;
const SECONDS_SHOWN = 600;

let previous = null;
let samples = [];

export function recordTraffic(overview) {
  const now = totals(overview);
  const restarted = previous && now.buckets.some((requests, place) => requests < previous.buckets[place]);
  if (restarted) samples.push({ time: now.time });
  else if (previous && now.time > previous.time) samples.push(between(previous, now, overview.latency_bounds));
  samples = samples.filter(({ time }) => time > now.time - SECONDS_SHOWN && time <= now.time);
  previous = now;
}

/** Leaves a gap in the curves for the time that nothing was heard. */
export function interruptTraffic() {
  if (previous) samples.push({ time: previous.time + 0.001 });
  previous = null;
}

/** The last ten minutes: each sample has a `time`, and unless it is a gap, the rates and latencies. */
export const trafficSamples = () => samples;

export const served = (overview) => overview.traffic.filter(({ route }) => !MONITORING.test(route));

const sum = (values) => values.reduce((total, value) => total + value, 0);

export const errorsOf = ({ statuses }) => sum(Object.entries(statuses).map(([status, n]) => (status < 400 ? 0 : n)));

function totals(overview) {
  const routes = served(overview);
  const buckets = [...overview.latency_bounds, Infinity].map((_, place) => sum(routes.map((r) => r.buckets[place])));
  return { time: overview.time, errors: sum(routes.map(errorsOf)), buckets };
}

function between(before, after, bounds) {
  const seconds = after.time - before.time;
  const buckets = after.buckets.map((requests, place) => requests - before.buckets[place]);
  return {
    time: after.time,
    requests: buckets.at(-1) / seconds,
    errors: (after.errors - before.errors) / seconds,
    median: quantileMs(0.5, buckets, bounds),
    p99: quantileMs(0.99, buckets, bounds),
  };
}

/** Interpolates within a cumulative bucket, as Prometheus does. */
export function quantileMs(share, buckets, bounds) {
  const rank = share * buckets.at(-1);
  if (!rank) return null;
  const place = buckets.findIndex((requests) => requests >= rank);
  const [below, low] = place ? [buckets[place - 1], bounds[place - 1]] : [0, 0];
  const high = bounds[place] ?? low;
  return 1000 * (low + ((high - low) * (rank - below)) / (buckets[place] - below));
}
