import type { Sight } from "../bridge.ts";
import { isSecretField, secretFields } from "./element.ts";

/** Watches the page while an operation runs, at a cost that follows what changes and not the page's size. */
export class Lookout {
  /** Set once the browser has begun to load another document. */
  leaving = false;
  readonly #onChange: () => void;
  readonly #observer: MutationObserver;
  readonly #secretFields = new Set<HTMLInputElement>(document.querySelectorAll<HTMLInputElement>(secretFields));
  #watching: AbortController | undefined;

  constructor(onChange: () => void, life: AbortSignal) {
    this.#onChange = onChange;
    this.#observer = new MutationObserver(onChange);
    const onInput = (event: Event): void => {
      const [field] = event.composedPath() as Element[];
      if (field?.matches && isSecretField(field)) this.keepSecret(field);
    };
    addEventListener("input", onInput, { capture: true, signal: life });
  }

  start(): void {
    this.leaving = false;
    this.#watching = new AbortController();
    const options = { capture: true, passive: true, signal: this.#watching.signal };
    for (const type of ["input", "change", "transitionend", "animationend"])
      addEventListener(type, this.#onChange, options);
    const onLeave = (): void => {
      this.leaving = true;
    };
    addEventListener("beforeunload", onLeave, options);
    this.include(document);
  }

  /** Also watches a shadow root or a frame's document, which an observer of the page does not see into. */
  include(root: Node): void {
    if (this.#watching)
      this.#observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }

  stop(): void {
    this.#observer.disconnect();
    this.#watching?.abort();
    this.#watching = undefined;
  }

  keepSecret(field: Element): void {
    this.#secretFields.add(field as HTMLInputElement);
  }

  sight(): Sight {
    const secrets: string[] = [];
    for (const field of this.#secretFields) {
      secrets.push(String(field.value ?? field.textContent));
      if (!field.isConnected) this.#secretFields.delete(field);
    }
    return { secrets };
  }
}
