import type { Sight } from "../bridge.ts";
import { some } from "../host/values.ts";
import { frameOf } from "./element.ts";
import { Notices } from "./notices.ts";
import { SecretFields } from "./secrets.ts";

type Root = Document | ShadowRoot;

/** Watches the page while an operation runs, at a cost that follows what changes and not the page's size. */
export class Lookout {
  /** Set once the browser has begun to load another document. */
  leaving = false;
  /** Set once a link or a router has led somewhere, if only to where the page was. */
  routed = false;
  notices = new Notices();
  #disturbed = false;
  readonly secrets: SecretFields;
  readonly #onChange: () => void;
  readonly #observer: MutationObserver;
  readonly #roots = new Set<Root>();
  #watching: AbortController | undefined;

  constructor(onChange: () => void, life: AbortSignal) {
    this.#onChange = onChange;
    this.secrets = new SecretFields(life);
    this.#observer = new MutationObserver((records) => {
      this.notices.notice(records);
      onChange();
    });
    const { navigation } = globalThis as { navigation?: EventTarget };
    const onEntry = (event: Event & { navigationType?: string }): void => {
      this.routed ||= event.navigationType === "push";
    };
    navigation?.addEventListener("currententrychange", onEntry, { signal: life });
    const onUse = ({ isTrusted }: Event): void => {
      this.#disturbed ||= isTrusted;
    };
    for (const type of ["pointerdown", "keydown", "popstate"]) {
      addEventListener(type, onUse, { capture: true, passive: true, signal: life });
    }
  }

  start(): void {
    this.leaving = this.routed = false;
    this.#watching = new AbortController();
    const { signal } = this.#watching;
    const onLeave = (): void => {
      this.leaving = true;
    };
    // Nothing is dispatched before the journal has committed, so this is done in that wait.
    queueMicrotask(() => {
      addEventListener("beforeunload", onLeave, { capture: true, signal });
      this.#watch(document);
    });
  }

  /** Starts afresh for a step: a page load that never came, such as a download, is not its concern. */
  aimAt(element: Element | undefined): void {
    const link = element?.closest<HTMLAnchorElement>("a[href]:not([href=''], [href='#'])");
    this.leaving = this.#disturbed = false;
    this.routed = link?.href === location.href; // some routers then do nothing at all
  }

  /** Also watches the shadow roots and frames around an element, which an observer of the page does not see into. */
  include(element: Element): void {
    const root = element.getRootNode() as Root;
    if (root === document) return;
    this.secrets.follow(root);
    this.#watch(root);
    const outer = "host" in root ? root.host : frameOf(element);
    if (outer) this.include(outer);
  }

  stop(): void {
    this.#observer.disconnect();
    this.#watching?.abort();
    this.#watching = undefined;
    this.#roots.clear();
    this.notices = new Notices();
  }

  sight(): Sight {
    this.notices.notice(this.#observer.takeRecords());
    return { ...this.notices.sight(), secrets: some(this.secrets.values()), disturbed: this.#disturbed || undefined };
  }

  #watch(root: Root): void {
    if (!this.#watching || this.#roots.has(root)) return;
    this.#roots.add(root);
    this.#observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    const options = { capture: true, passive: true, signal: this.#watching.signal };
    for (const type of ["input", "change", "transitionend", "animationend"]) {
      root.addEventListener(type, this.#onChange, options);
    }
    root.addEventListener("invalid", ({ target }) => this.notices.suspect(target as Element), options);
    root.addEventListener("submit", ({ target }) => this.notices.suspectAllIn(target as Element), options);
  }
}
