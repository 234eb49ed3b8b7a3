/** @import { Schemas } from "./index.js" */
/** @import { Noted } from "./watcher.js" */
import { Connection, retrying } from "./connection.js";
import { Outbox } from "./outbox.js";
import { SavedEvents } from "./saved.js";
import { ListWatcher } from "./watcher.js";

// How long a list waits for the user's latest events to be stored. A slow store must not hold up the page.
const WAIT_FOR_EVENTS_MS = 500;

/**
 * @typedef {object} Options
 * @property {string | URL} url The service's address. In a page it may be relative.
 * @property {string} [userId] The user of every list and event that names no other. A token needs it.
 * @property {string | (() => string | Promise<string>)} [token] That user's token, or a function that gets a new one.
 * @property {string} [key] One of the service's keys, for a server. It is refused in a page.
 * @property {Record<string, string>} [context] Such as the country or device. Sent with every list and event.
 * @property {number} [timeoutSeconds] For a list or a `request`, with its retries. By default 5.
 * @property {(error: unknown, dropped?: Interaction) => void} [onError] Told when events could not be sent. With
 *   `dropped`, that event is given up. Without, they will be tried again. By default it writes to the console.
 */

/** @typedef {Partial<Schemas["InteractionRow"]>} Interaction */

/** Fetches lists from a coawilda service, and reports to it what users were shown and what they did. */
export class Coawilda {
  #connection;
  #outbox;
  #userId;
  #context;
  #timeoutMs;
  #isInPage = typeof document !== "undefined";
  #listening = new AbortController();
  /** @type {Set<ListWatcher>} */
  #watchers = new Set();
  /** @type {WeakMap<object, Noted>} */
  #noted = new WeakMap();

  /** @param {Options} options */
  constructor({ url, userId, token, key, context, timeoutSeconds = 5, onError = warn }) {
    if (!url) throw new TypeError("give the service's address as `url`");
    if (key && this.#isInPage) throw new TypeError("every visitor could read a key in a page: give a `token` instead");
    if (token && userId == null) throw new TypeError("give the `userId` that the token was signed for");
    const address = new URL(url, globalThis.location?.href).href.replace(/\/$/, "");
    const saved = this.#isInPage ? new SavedEvents(address, String(userId)) : undefined;
    this.#connection = new Connection(address, token ?? key);
    this.#outbox = new Outbox(this.#connection, saved, onError);
    this.#userId = userId;
    this.#context = context;
    this.#timeoutMs = Math.ceil(1000 * timeoutSeconds);
    if (this.#isInPage) {
      const options = { signal: this.#listening.signal };
      document.addEventListener("visibilitychange", () => document.hidden && this.#leave(), options);
      addEventListener("pagehide", () => this.#leave(), options);
      addEventListener("online", () => this.flush().catch(onError), options);
    }
  }

  /**
   * The user's own list.
   * @param {Schemas["RecommendBody"]} [options]
   * @returns {Promise<Schemas["Recommendations"]>}
   */
  recommend(options) {
    return this.#list("/recommend", options);
  }

  /**
   * Items like this one.
   * @param {string} itemId
   * @param {Omit<Schemas["SimilarBody"], "item_id">} [options]
   * @returns {Promise<Schemas["ItemList"]>}
   */
  similar(itemId, options) {
    return this.#list("/similar", { ...options, item_id: itemId });
  }

  /**
   * What is popular lately.
   * @param {Schemas["TrendingBody"]} [options]
   * @returns {Promise<Schemas["ItemList"]>}
   */
  trending(options) {
    return this.#list("/trending", options);
  }

  /**
   * Reports the impressions and clicks of a list that has been drawn. For pages only.
   * @param {{recommendation_id: string}} list Watching the same object again, after a redraw, counts nothing twice.
   * @param {ParentNode} container Holds an element with `data-item-id` for each item.
   * @returns {() => void} Stops watching.
   */
  watch(list, container) {
    if (this.#userId == null) throw new TypeError("to watch a list, give the client a `userId`");
    const { recommendation_id } = list;
    const noted = this.#noted.get(list) ?? { shown: new Set(), clicked: new Set() };
    this.#noted.set(list, noted);
    const watcher = new ListWatcher(
      container,
      noted,
      (item_ids) => this.#add({ type: "impression", item_ids, recommendation_id }),
      (item_id) => this.#add({ type: "click", item_id, recommendation_id }),
    );
    this.#watchers.add(watcher);
    return () => {
      watcher.stop();
      this.#watchers.delete(watcher);
    };
  }

  /**
   * Queues an interaction, to be sent with others within a second.
   * @param {Interaction} interaction
   */
  track(interaction) {
    this.#add(interaction);
    if (this.#isInPage && document.hidden) this.#leave(); // the page may never run another timer
  }

  /** Sends what is queued. Rejects if the service could not be reached, in which case the events stay queued. */
  flush() {
    for (const watcher of this.#watchers) watcher.report();
    return this.#outbox.flush();
  }

  /** Stops watching, and sends what is queued. */
  close() {
    this.#listening.abort();
    for (const watcher of this.#watchers) watcher.stop();
    this.#watchers.clear();
    return this.flush();
  }

  /**
   * Calls any other route, with the client's key and retries.
   * @param {string} method
   * @param {string} path Such as `/items`, with its query if it has one.
   * @param {unknown} [body]
   * @returns {Promise<unknown>}
   */
  async request(method, path, body) {
    const json = JSON.stringify(body);
    return retrying(this.#timeoutMs, (signal) => this.#connection.send(method, path, json, { signal }));
  }

  /**
   * @param {string} path
   * @param {Record<string, any>} [options]
   */
  async #list(path, options = {}) {
    // A client for one user shows them the effect of their last click, on whichever replica answers. One that
    // serves many users would only slow down by waiting for them all.
    const isForOneUser = this.#userId != null;
    if (isForOneUser) await waitAtMost(WAIT_FOR_EVENTS_MS, this.flush());
    const body = this.#withDefaults(options);
    const caughtUp = { after: (isForOneUser && this.#outbox.position) || undefined, ...body };
    const [first, later] = [JSON.stringify(caughtUp), JSON.stringify(body)];
    // If a replica cannot catch up, a slightly stale list is better than none.
    return retrying(this.#timeoutMs, (signal, isRetry) =>
      this.#connection.send("POST", path, isRetry ? later : first, { signal }),
    );
  }

  /** @param {Interaction} interaction */
  #add(interaction) {
    const row = this.#withDefaults(interaction);
    if (row.user_id == null) throw new TypeError("give the interaction a `user_id`, or the client a `userId`");
    this.#outbox.add({ ...row, user_id: row.user_id });
  }

  /**
   * @template {Pick<Interaction, "user_id" | "context">} T
   * @param {T} fields
   */
  #withDefaults(fields) {
    const context = this.#context ? { ...this.#context, ...fields.context } : fields.context;
    return { ...fields, user_id: fields.user_id ?? this.#userId, context };
  }

  #leave() {
    for (const watcher of this.#watchers) watcher.report();
    this.#outbox.sendBeforeLeaving();
  }
}

/**
 * Resolves when the work ends, however it ends, or when the time is up.
 * @param {number} milliseconds
 * @param {Promise<void>} work
 */
function waitAtMost(milliseconds, work) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    const end = () => resolve(clearTimeout(timer));
    work.then(end, end);
  });
}

/** @type {NonNullable<Options["onError"]>} */
function warn(error, dropped) {
  console.warn(dropped ? "coawilda dropped an event:" : "coawilda could not send its events yet:", error);
}
