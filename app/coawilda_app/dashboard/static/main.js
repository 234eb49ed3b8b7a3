// Opens the page that the address names, and keeps it up to date.
//
// A page is a function from the address's parameters to its `content`. If it also gives `update`, that is called with
// the service's figures after every poll.

import { unlock } from "./access.js";
import { call, nullOn, storedKey } from "./api.js";
import { byId, fill } from "./dom.js";
import { driftPage } from "./drift.js";
import { clock } from "./format.js";
import { itemsPage } from "./items.js";
import { overviewPage } from "./overview.js";
import { scenariosPage } from "./scenarios.js";
import { servicePage } from "./service.js";
import { interruptTraffic, recordTraffic } from "./traffic.js";
import { usersPage } from "./users.js";

const PAGES = new Map([
  ["overview", overviewPage],
  ["items", itemsPage],
  ["users", usersPage],
  ["scenarios", scenariosPage],
  ["drift", driftPage],
  ["service", servicePage],
]);
const POLL_MS = 2000;
const DETAILS_SECONDS = 10;

const main = document.querySelector("main");
let overview = null;
let details = { drift: { events: [], titles: {} }, topics: [] };
let page = null;

function openPage() {
  if (!overview) return;
  const [, wanted, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const name = PAGES.has(wanted) ? wanted : "overview";
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · coawilda`;
  }
  page = PAGES.get(name)(new URLSearchParams(query));
  fill(main, page.content);
  scrollTo(0, 0);
  page.update?.({ overview, ...details });
}

async function poll() {
  try {
    if (document.hidden) interruptTraffic();
    else await refresh().catch(unlockIfRefused);
  } catch (error) {
    interruptTraffic();
    const age = overview ? ` These figures are from ${clock(overview.time)}.` : "";
    setStatus("Offline", "red", `${error.message}${age} Trying again.`);
    main.classList.add("stale");
  }
  setTimeout(poll, POLL_MS);
}

async function unlockIfRefused(error) {
  if (error.status !== 401) throw error;
  setStatus("Locked", "grey");
  main.hidden = byId("forget").hidden = true;
  overview = null;
  await unlock();
  await refresh();
}

async function refresh() {
  const latest = await call("overview");
  await refreshDetails(latest);
  const hasOtherData = latest.engine.log !== overview?.engine.log; // then nothing that was looked up still holds
  overview = latest;
  recordTraffic(overview);
  if (!overview.ready) setStatus("Not ready", "amber", "The service is not serving lists. Its log says why.");
  else if (!overview.engine.store_up) setStatus("Store down", "amber", "The store is down or full, so writes fail.");
  else setStatus("Live", "green");
  byId("forget").hidden = !storedKey.get();
  main.hidden = false;
  main.classList.remove("stale");
  if (hasOtherData) openPage();
  else page.update?.({ overview, ...details });
}

/** Episodes and topics cost the service more, so they are fetched at a drift, and otherwise seldom. */
async function refreshDetails({ time, engine, text, behaviour }) {
  const version = [Math.floor(time / DETAILS_SECONDS), engine.log, text.fitted, text.drifts, behaviour.drifts].join();
  if (version === details.version) return;
  // If the service is not ready for these, the overview still tells what is wrong.
  const answers = await Promise.all([call("drift"), call("topics", { query: { words: 5 } })]).catch(nullOn(503));
  if (answers) details = { version, drift: answers[0], topics: answers[1].topics };
}

function setStatus(name, tone, trouble = "") {
  const [status, banner] = [byId("status"), byId("trouble")];
  if (status.textContent !== name) status.textContent = name; // else a screen reader would repeat it at every poll
  if (banner.textContent !== trouble) banner.textContent = trouble;
  status.className = `chip ${tone}`;
  banner.hidden = !trouble;
}

byId("forget").addEventListener("click", () => {
  storedKey.forget();
  location.reload();
});
addEventListener("hashchange", openPage);
poll();
