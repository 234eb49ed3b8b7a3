/** @import { Schemas } from "./index.js" */

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** The service, or a proxy before it, answered with an error. */
export class ServiceError extends Error {
  /**
   * @param {Response} response
   * @param {Schemas["ErrorAnswer"]["error"]} [error] Absent from a proxy's answer.
   */
  constructor(response, error) {
    super(error?.message ?? `the service answered with status ${response.status}`);
    this.name = "ServiceError";
    this.status = response.status;
    this.code = error?.code;
    this.details = error?.details ?? [];
    this.retryAfterSeconds = Number(response.headers.get("retry-after")) || 0;
  }
}

/** Sends JSON to the service, with a key or a token. A token is kept until the service refuses it. */
export class Connection {
  #url;
  #source;
  /** @type {Promise<string | undefined> | undefined} */
  #credential;

  /**
   * @param {string} url With no slash at its end.
   * @param {string | (() => string | Promise<string>) | undefined} source A key or token, or what gets a new token.
   */
  constructor(url, source) {
    this.#url = url;
    this.#source = source;
  }

  /**
   * Makes one try, and a second if the token had expired.
   * @param {string} method
   * @param {string} path
   * @param {string | undefined} body
   * @param {{signal: AbortSignal, keepalive?: boolean}} options
   * @returns {Promise<any>}
   */
  async send(method, path, body, options) {
    const attempt = async () => {
      const used = (this.#credential ??= this.#newCredential(options.signal));
      const credential = await used;
      const headers = new Headers({ "content-type": "application/json" });
      if (credential) headers.set("authorization", `Bearer ${credential}`);
      const response = await fetch(this.#url + path, { method, headers, body, ...options });
      if (response.status === 401 && this.#credential === used) this.#credential = undefined;
      if (response.ok) return response.json();
      throw new ServiceError(response, (await response.json().catch(() => null))?.error);
    };
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof ServiceError && error.status === 401 && typeof this.#source === "function") return attempt();
      throw error;
    }
  }

  /** @param {AbortSignal} signal */
  #newCredential(signal) {
    const source = this.#source;
    /** @type {Promise<string | undefined>} */
    const credential = new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      Promise.resolve(typeof source === "function" ? source() : source).then(resolve, reject);
    });
    credential.catch(() => (this.#credential = undefined));
    return credential;
  }
}

/**
 * Repeats a request while it fails for a reason that may pass, until there is no time for another try.
 * @template T
 * @param {number} milliseconds
 * @param {(signal: AbortSignal, isRetry: boolean) => Promise<T>} attempt The signal aborts when the time is up.
 * @returns {Promise<T>}
 */
export async function retrying(milliseconds, attempt) {
  const deadline = performance.now() + milliseconds;
  const signal = AbortSignal.timeout(milliseconds);
  for (let tries = 0; ; tries++) {
    try {
      return await attempt(signal, tries > 0);
    } catch (error) {
      const answered = error instanceof ServiceError;
      if (answered && ![408, 429, 502, 503, 504].includes(error.status)) throw error;
      // The random part keeps pages that failed together from coming back together.
      const backoff = Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      const pause = backoff + (answered ? 1000 * error.retryAfterSeconds : 0);
      if (performance.now() + pause >= deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
