// As in advertising, an item counts as shown once half of it has been in view for a second.
const SHOWN_SHARE = 0.5;
const SHOWN_MS = 1000;
// How long shown items are gathered, so that a list that is scrolled through is reported in one piece.
const GATHER_MS = 2000;
// Fine steps, because an item much larger than the window is never half in view.
const THRESHOLDS = Array.from({ length: 21 }, (_, step) => step / 20);

/** @typedef {{shown: Set<string>, clicked: Set<string>}} Noted The items of one list that must not count again. */

/** Watches the elements of one list, and says which items were shown and which were clicked, each once. */
export class ListWatcher {
  #itemIds;
  #noted;
  #onShown;
  #onClick;
  /** @type {Map<Element, number>} The elements in view, each with its timer. */
  #inView = new Map();
  /** @type {Set<string>} */
  #unreported = new Set();
  /** @type {number | undefined} */
  #reportTimer;
  #listening = new AbortController();
  #observer = new IntersectionObserver((entries) => this.#moved(entries), { threshold: THRESHOLDS });

  /**
   * @param {ParentNode} container
   * @param {Noted} noted
   * @param {(itemIds: string[]) => void} onShown
   * @param {(itemId: string) => void} onClick
   */
  constructor(container, noted, onShown, onClick) {
    const elements = [...container.querySelectorAll("[data-item-id]")];
    this.#itemIds = new Map(elements.map((element) => [element, element.getAttribute("data-item-id") ?? ""]));
    this.#noted = noted;
    this.#onShown = onShown;
    this.#onClick = onClick;

    // Capturing, so that a click is noted before the page's own handlers stop it or ask for the next list.
    const options = { capture: true, signal: this.#listening.signal };
    for (const [element, itemId] of this.#itemIds) {
      this.#observer.observe(element);
      for (const type of ["click", "auxclick"]) {
        element.addEventListener(type, (event) => this.#clicked(itemId, /** @type {MouseEvent} */ (event)), options);
      }
    }
    // Time in a background tab does not count.
    const restartTimers = () => [...this.#inView.keys()].forEach((element) => this.#startTimer(element));
    document.addEventListener("visibilitychange", restartTimers, options);
  }

  /** Hands over the items shown since the last report, in the page's order. */
  report() {
    clearTimeout(this.#reportTimer);
    this.#reportTimer = undefined;
    const itemIds = [...this.#itemIds.values()].filter((itemId) => this.#unreported.delete(itemId));
    if (itemIds.length) this.#onShown(itemIds);
  }

  stop() {
    this.#observer.disconnect();
    this.#listening.abort();
    this.#inView.forEach((timer) => clearInterval(timer));
    this.report();
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #moved(entries) {
    for (const { target, intersectionRatio, intersectionRect: part } of entries) {
      const shareOfWindow = (part.width * part.height) / (innerWidth * innerHeight);
      if (intersectionRatio >= SHOWN_SHARE || shareOfWindow >= SHOWN_SHARE) {
        if (!this.#inView.has(target)) this.#startTimer(target);
      } else {
        clearInterval(this.#inView.get(target));
        this.#inView.delete(target);
      }
    }
  }

  /**
   * The timer repeats, since an element in view may be transparent for now, as in a carousel.
   * @param {Element} element
   */
  #startTimer(element) {
    clearInterval(this.#inView.get(element));
    const timer = setInterval(() => this.#noteIfVisible(element) && clearInterval(timer), SHOWN_MS);
    this.#inView.set(element, timer);
  }

  /** @param {Element} element */
  #noteIfVisible(element) {
    const isDrawn = element.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) ?? true;
    if (document.hidden || !isDrawn) return false;
    this.#noteShown(this.#itemIds.get(element) ?? "");
    return true;
  }

  /** @param {string} itemId */
  #noteShown(itemId) {
    if (!itemId || this.#noted.shown.has(itemId)) return;
    this.#noted.shown.add(itemId);
    this.#unreported.add(itemId);
    this.#reportTimer ??= setTimeout(() => this.report(), GATHER_MS);
  }

  /**
   * @param {string} itemId
   * @param {MouseEvent} event
   */
  #clicked(itemId, { button, target }) {
    const isIgnored = target instanceof Element && target.closest("[data-coawilda-ignore]");
    // Button 1, the middle one, opens a link in a new tab.
    if (button > 1 || isIgnored || this.#noted.clicked.has(itemId)) return;
    this.#noted.clicked.add(itemId);
    // However quickly it was made, a click was a choice among the items in view.
    for (const element of this.#inView.keys()) this.#noteIfVisible(element);
    this.#noteShown(itemId);
    this.report();
    this.#onClick(itemId);
  }
}
