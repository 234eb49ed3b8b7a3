// Polls the service and redraws the page. Asks for a key when the service wants one.

import { call, key } from "./api.js";
import { byId, show } from "./dom.js";
import { showDrift, watchEpisodes } from "./drift.js";
import { clock } from "./format.js";
import { watchLookups } from "./lookup.js";
import { showTopics, showWeights } from "./model.js";
import { showQuality, showSummary } from "./summary.js";
import { interruptTraffic, recordTraffic, showTraffic } from "./traffic.js";

const POLL_MS = 2000;
const DETAILS_SECONDS = 10;

const main = document.querySelector("main");
let overview = null;
let details = { drift: { events: [], titles: {} }, topics: { topics: [] } };

async function poll() {
  try {
    if (document.hidden) interruptTraffic();
    else await refresh();
  } catch (error) {
    interruptTraffic();
    if (error.status === 401) return askForKey();
    const age = overview ? ` These figures are from ${clock(overview.time)}.` : "";
    setStatus("Offline", "red", `${error.message}${age} Trying again.`);
    main.classList.add("stale");
  }
  setTimeout(poll, POLL_MS);
}

async function refresh() {
  overview = await call("overview");
  recordTraffic(overview);
  await refreshDetails();
  if (!overview.ready) setStatus("Not ready", "amber", "The service is not serving lists. Its log says why.");
  else if (!overview.engine.store_up) setStatus("Store down", "amber", "The store is down or full, so writes fail.");
  else setStatus("Live", "green");
  byId("forget").hidden = !key.get();
  main.hidden = false;
  main.classList.remove("stale");
  draw();
}

/** Episodes and topics cost the service more, so they are fetched at a drift, and otherwise seldom. */
async function refreshDetails() {
  const { time, text, behaviour } = overview;
  const version = [Math.floor(time / DETAILS_SECONDS), text.fitted, text.drifts, behaviour.drifts].join();
  if (version === details.version) return;
  try {
    const [drift, topics] = await Promise.all([call("drift"), call("topics?words=5")]);
    details = { version, drift, topics };
  } catch (error) {
    if (error.status !== 503) throw error; // the overview still tells what is wrong
  }
}

function draw() {
  if (main.hidden) return;
  showSummary(overview);
  showQuality(overview);
  showTraffic(overview);
  showDrift(overview, details.drift);
  showWeights(overview);
  showTopics(details.topics);
}

function setStatus(name, style, trouble = "") {
  show(byId("status"), name);
  byId("status").className = style;
  show(byId("trouble"), trouble);
  byId("trouble").hidden = !trouble;
}

function askForKey() {
  setStatus("Locked", "grey");
  byId("refusal").hidden = !key.get();
  key.forget();
  main.hidden = byId("forget").hidden = true;
  byId("unlock").hidden = false;
  byId("key").focus();
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  key.set(byId("key").value);
  event.target.reset();
  event.target.hidden = true;
  poll();
});
byId("forget").addEventListener("click", () => {
  key.forget();
  location.reload();
});
addEventListener("resize", draw);
watchEpisodes(draw);
watchLookups();
poll();
