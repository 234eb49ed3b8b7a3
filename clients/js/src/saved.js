// The service dates a page's events when it gets them, so much older ones would mislead it.
const MAX_AGE_MS = 3_600_000;

/**
 * Keeps unconfirmed events in the tab's sessionStorage, where the next page finds them.
 * Each has a key of its own, so that a page restored by the back button cannot overwrite those of another.
 */
export class SavedEvents {
  #prefix;
  #count = 0;

  /** @param {string[]} owner Sets these apart from the events of other services and users. */
  constructor(...owner) {
    this.#prefix = `coawilda${JSON.stringify(owner)}`;
  }

  /**
   * @param {string} key
   * @param {string} json
   */
  add(key, json) {
    const entry = { key, json, time: Date.now(), number: this.#count++ };
    withStorage((storage) => storage.setItem(this.#prefix + key, JSON.stringify(entry)));
  }

  /** @param {string} key */
  remove(key) {
    withStorage((storage) => storage.removeItem(this.#prefix + key));
  }

  /** @returns {{key: string, json: string}[]} Oldest first. */
  load() {
    const entries = withStorage((storage) =>
      Object.entries(storage).flatMap(([name, entry]) => (name.startsWith(this.#prefix) ? [JSON.parse(entry)] : [])),
    );
    const recent = [];
    for (const entry of entries ?? []) {
      if (Date.now() - entry.time < MAX_AGE_MS) recent.push(entry);
      else this.remove(entry.key);
    }
    return recent.sort((a, b) => a.time - b.time || a.number - b.number);
  }
}

/**
 * Storage may be full, or blocked by the visitor. Events are then still sent, from memory.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
