import { Coawilda } from "./client/index.js";

const REASONS = {
  history: "Read by people like you",
  "similar text": "Like something you read",
  "your interests": "One of your interests",
  new: "Just in",
  "popular now": "Popular now",
  "often clicked": "Often opened",
  exploration: "Something different",
};

const byId = (id) => document.getElementById(id);
const session = async () => (await fetch("session", { method: "POST" })).json();

const { url, userId } = await session();
const coawilda = new Coawilda({ url, userId, token: async () => (await session()).token });
const stopWatching = new Map();
let latestRequest = 0;

/** Fetches and draws the lists. With an article, also those that are like it. */
async function refresh(article) {
  const request = ++latestRequest;
  try {
    const [own, trending, similar] = await Promise.all([
      coawilda.recommend({ n: 9, metadata: true, explain: true }),
      coawilda.trending({ n: 4, metadata: true }),
      article && coawilda.similar(article.item_id, { n: 3, metadata: true }),
    ]);
    if (request !== latestRequest) return;
    draw(byId("for-you"), own);
    draw(byId("trending"), trending);
    if (similar) {
      byId("related").hidden = false;
      draw(byId("similar"), similar);
    }
    byId("problem").hidden = true;
  } catch (error) {
    byId("problem").textContent = `The lists could not be fetched (${error.message}). Is the demo still running?`;
    byId("problem").hidden = false;
  }
}

function draw(container, list) {
  stopWatching.get(container)?.();
  container.replaceChildren(...list.items.map(card));
  // This one call reports the list's impressions and clicks.
  stopWatching.set(container, coawilda.watch(list, container));
}

function card(item) {
  const element = byId("card").content.firstElementChild.cloneNode(true);
  element.dataset.itemId = item.item_id;
  describe(element, item);
  const published = new Date(1000 * item.metadata.published).toLocaleTimeString([], { timeStyle: "short" });
  element.querySelector(".note").textContent = [published, REASONS[item.explanation?.main]].filter(Boolean).join(" · ");
  element.addEventListener("click", () => read(item));
  return element;
}

function describe(element, item) {
  element.dataset.subject = item.categories[0];
  element.querySelector(".subject").textContent = item.categories[0];
  element.querySelector(".title").textContent = item.title;
}

function read(item) {
  const pane = byId("reading");
  describe(pane, item);
  pane.querySelector(".text").textContent = item.metadata.text;
  pane.hidden = false;
  pane.focus();
  refresh(item);
}

byId("visitor").textContent = userId;
byId("dashboard").href = `${url}/dashboard`;
byId("refresh").addEventListener("click", () => refresh());
byId("start-again").addEventListener("click", async () => {
  await fetch("session", { method: "DELETE" });
  location.reload();
});
refresh();
