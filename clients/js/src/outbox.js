/** @import { Connection } from "./connection.js" */
/** @import { Schemas } from "./index.js" */
/** @import { SavedEvents } from "./saved.js" */
import { retrying, ServiceError } from "./connection.js";

const BATCH_DELAY_MS = 1000;
const BATCH_ROWS = 200;
// A browser lets 64 KiB of requests outlive a page: one batch that is on its way, and one more on leaving.
const BATCH_BYTES = 30_000;
const RETRY_MS = 30_000;
const MAX_WAITING = 100_000;
const REFUSALS = [400, 403, 413, 422];

/** @typedef {{key: string, json: string, isOnItsWay?: boolean}} Entry */

/** Holds events until the service has confirmed them. Each has an id, so sending one twice does no harm. */
export class Outbox {
  /** The place in the service's log of the latest confirmed event. */
  position = 0;

  #connection;
  #saved;
  #onError;
  /** @type {Set<Entry>} */
  #waiting;
  /** @type {Promise<void> | undefined} */
  #flushing;
  /** @type {any} A number in browsers, an object in Node. */
  #timer;

  /**
   * @param {Connection} connection
   * @param {SavedEvents | undefined} saved
   * @param {(error: unknown, dropped?: Schemas["InteractionRow"]) => void} onError
   */
  constructor(connection, saved, onError) {
    this.#connection = connection;
    this.#saved = saved;
    this.#onError = onError;
    this.#waiting = new Set(saved?.load());
    if (this.#waiting.size) this.#flushIn(0);
  }

  /** @param {Schemas["InteractionRow"]} row */
  add(row) {
    if (this.#waiting.size >= MAX_WAITING) {
      this.#onError(new Error(`${MAX_WAITING} events are already waiting to be sent`), row);
      return;
    }
    const key = randomId();
    const json = JSON.stringify({ ...row, event_id: row.event_id ?? key });
    this.#waiting.add({ key, json });
    this.#saved?.add(key, json);
    this.#timer?.ref?.();
    this.#flushIn(BATCH_DELAY_MS);
  }

  /** Sends all that waits, in order. If that fails it rejects, and the events are tried again later. */
  flush() {
    if (!this.#waiting.size) return Promise.resolve();
    return (this.#flushing ??= this.#drain());
  }

  /** Starts one request now, without waiting for earlier ones, since the page may be about to go. */
  sendBeforeLeaving() {
    const batch = firstBatch([...this.#waiting].filter((entry) => !entry.isOnItsWay));
    // After a failure the events still wait, for this page's timer or for the next page.
    if (batch.length) this.#post(batch, AbortSignal.timeout(RETRY_MS)).catch(() => {});
  }

  async #drain() {
    try {
      while (this.#waiting.size) await this.#deliver(firstBatch(this.#waiting));
      this.#cancelTimer();
    } catch (error) {
      this.#cancelTimer();
      this.#flushIn(RETRY_MS);
      this.#timer.unref?.(); // or a Node program could never end while the service is down
      throw error;
    } finally {
      this.#flushing = undefined;
    }
  }

  /**
   * The service refuses a whole batch for one bad event. Halving finds that event, and saves the rest.
   * @param {Entry[]} batch
   */
  async #deliver(batch) {
    try {
      await retrying(RETRY_MS, (signal) => this.#post(batch, signal));
    } catch (error) {
      if (!(error instanceof ServiceError && REFUSALS.includes(error.status))) throw error;
      if (batch.length > 1) {
        await this.#deliver(batch.slice(0, batch.length >> 1));
        await this.#deliver(batch.slice(batch.length >> 1));
      } else {
        this.#remove(batch);
        this.#onError(error, JSON.parse(batch[0].json));
      }
    }
  }

  /**
   * @param {Entry[]} batch
   * @param {AbortSignal} signal
   */
  async #post(batch, signal) {
    const body = `[${batch.map((entry) => entry.json).join()}]`;
    const keepalive = byteLength(body) <= BATCH_BYTES;
    for (const entry of batch) entry.isOnItsWay = true;
    try {
      /** @type {Schemas["Receipt"]} */
      const receipt = await this.#connection.send("POST", "/interactions", body, { signal, keepalive });
      this.position = receipt.position;
      this.#remove(batch);
    } finally {
      for (const entry of batch) entry.isOnItsWay = false;
    }
  }

  /** @param {Entry[]} batch */
  #remove(batch) {
    for (const entry of batch) {
      this.#waiting.delete(entry);
      this.#saved?.remove(entry.key);
    }
  }

  /** @param {number} milliseconds */
  #flushIn(milliseconds) {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.flush().catch(this.#onError);
    }, milliseconds);
  }

  #cancelTimer() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

/**
 * As many as fit in one request, and at least one.
 * @param {Iterable<Entry>} entries
 */
function firstBatch(entries) {
  const batch = [];
  let bytes = 1;
  for (const entry of entries) {
    bytes += byteLength(entry.json) + 1;
    if (batch.length === BATCH_ROWS || (batch.length && bytes > BATCH_BYTES)) break;
    batch.push(entry);
  }
  return batch;
}

/** @param {string} text */
function byteLength(text) {
  return new TextEncoder().encode(text).length;
}

/** Not `crypto.randomUUID`, which pages served over plain HTTP lack. */
function randomId() {
  return crypto.getRandomValues(new BigUint64Array(2)).reduce((id, part) => id + part.toString(36), "");
}
