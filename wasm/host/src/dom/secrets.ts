import { editors, textInputs } from "./control.ts";
import { closest, isElement, within } from "./element.ts";
import { textIn } from "./read.ts";

export const secretFields =
  "[type=password], [data-stepwell-secret], [autocomplete*=password], [autocomplete*=cc-number], [autocomplete*=cc-csc], [autocomplete*=one-time-code]";

const entries = `${textInputs}, ${editors}`;

/** Fields that have left the page are forgotten beyond this many. */
const maxFields = 200;

/**
 * Knows the page's secret fields, so that their values can be redacted. It follows
 * them as they appear, because a password manager or a script may fill one without an event.
 */
export class SecretFields {
  /** Each field with what was last entered, as apps clear a password that they reject. */
  readonly #fields = new Map<HTMLElement, string>();
  readonly #roots = new WeakSet<Node>();
  readonly #observer = new MutationObserver((records) => this.#notice(records));
  readonly #life: AbortSignal;

  constructor(life: AbortSignal) {
    this.#life = life;
    life.addEventListener("abort", () => this.#observer.disconnect());
    this.follow(document);
  }

  follow(root: Document | ShadowRoot): void {
    if (this.#roots.has(root)) return;
    this.#roots.add(root);
    this.#search(root);
    const attributeFilter = ["type", "autocomplete", "data-stepwell-secret"];
    this.#observer.observe(root, { subtree: true, childList: true, attributeFilter });
    const onInput = (event: Event): void => {
      const [field] = event.composedPath() as HTMLElement[];
      if (field && isElement(field) && this.includes(field)) this.#fields.set(field, textIn(field));
    };
    root.addEventListener("input", onInput, { capture: true, signal: this.#life });
  }

  /** Whether the field is secret. It stays so when a "show password" button changes its type. */
  includes(field: HTMLElement, declared = false): boolean {
    const marked = field.matches(entries) && closest(field, "[data-stepwell-secret]");
    if (declared || marked || field.matches(secretFields)) this.#add(field);
    return this.#fields.has(field);
  }

  values(): string[] {
    this.#notice(this.#observer.takeRecords());
    const values = [...this.#fields].flatMap(([field, entered]) => [entered, ...valuesIn(field)]);
    this.#forgetGone();
    return [...new Set(values)].filter(Boolean);
  }

  #notice(records: MutationRecord[]): void {
    for (const { type, target, addedNodes } of records) {
      for (const node of type === "attributes" ? [target] : addedNodes) {
        if (!isElement(node)) continue;
        if (node.matches(secretFields)) this.#add(node);
        if (node.firstElementChild) this.#search(node);
      }
    }
  }

  #search(root: ParentNode): void {
    for (const field of root.querySelectorAll<HTMLElement>(secretFields)) this.#add(field);
  }

  #add(field: HTMLElement): void {
    if (this.#fields.has(field)) return;
    if (this.#fields.size % maxFields === maxFields - 1) this.#forgetGone();
    this.#fields.set(field, "");
  }

  #forgetGone(): void {
    for (const field of this.#fields.keys()) {
      if (!field.isConnected || !field.ownerDocument.defaultView) this.#fields.delete(field);
    }
  }
}

/** A mark may be on a field, on something around fields, or on text. */
function valuesIn(marked: HTMLElement): string[] {
  const fields = marked.matches(entries) ? [] : [...within(marked, entries)];
  return (fields.length ? fields : [marked]).map((field) => textIn(field).trim());
}
