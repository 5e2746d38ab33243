// What the page tells the person while an operation runs: its alerts and its field errors.

import type { Sight } from "../bridge.ts";
import { some } from "../host/values.ts";
import type { FieldError } from "../receipt.ts";
import { isElement, isShown, referenced } from "./element.ts";
import { ownMark } from "./reach.ts";
import { labelOf, textOf } from "./text.ts";

const messages = ":is([role=alert], [role=status], output):not([aria-live=off])";
const liveRegions = `${messages}, :is([aria-live], [role=log]):not([aria-live=off], [role=timer], [role=marquee])`;
const invalid = "[aria-invalid]:not([aria-invalid=false], [aria-invalid=''])";

const maxKept = 100;
/** Well above where the engine clips, which it does after redacting. */
const maxLength = 5000;

export class Notices {
  /** The last text of each message, so that a progress counter is one alert and a toast outlives its element. */
  readonly #alerts = new Map<Element, string>();
  readonly #suspects = new Set<Element>();

  notice(records: MutationRecord[]): void {
    const changed = new Set<Element>();
    for (const { type, target, addedNodes, attributeName } of records) {
      const element = isElement(target) ? target : target.parentElement;
      if (type === "attributes") {
        if (element) this.#noticeAttribute(element, attributeName ?? "", changed);
        continue;
      }
      const region = element?.closest(liveRegions);
      const added = [...addedNodes].filter(isElement);
      if (region?.matches(messages)) changed.add(region);
      else if (region && element && !added.length && (addedNodes.length || type !== "childList")) changed.add(element);
      for (const node of added) {
        if (!this.#search(node, changed) && region && !region.matches(messages)) changed.add(node);
      }
    }
    for (const element of changed) this.#keep(element);
  }

  /** Has a field looked at when the operation ends. */
  suspect(field: Element): void {
    if (this.#suspects.size < maxKept) this.#suspects.add(field);
  }

  /** A form that is refused again changes nothing in the fields that were already marked. */
  suspectAllIn(form: Element): void {
    for (const field of form.querySelectorAll(invalid)) this.suspect(field);
  }

  sight(): Pick<Sight, "alerts" | "fieldErrors"> {
    const errors = [...this.#suspects].flatMap((field) => errorOf(field) ?? []);
    const fieldErrors = [...new Map(errors.map((error) => [`${error.field}\n${error.message}`, error])).values()];
    const alerts = [...new Set(this.#alerts.values())].filter(
      (text) => !errors.some(({ message }) => message === text),
    );
    return { alerts: some(alerts), fieldErrors: some(fieldErrors) };
  }

  #noticeAttribute(element: Element, name: string, changed: Set<Element>): void {
    if (name === "aria-invalid") this.suspect(element);
    else if (name === "hidden" || name === "open") this.#search(element, changed);
    else if (/^(class|style|role)$/.test(name) && element.matches("[role=alert]")) changed.add(element);
  }

  /** Returns whether the element is or holds a message. */
  #search(element: Element, changed: Set<Element>): boolean {
    const [selector, before] = [`${messages}, ${invalid}`, changed.size];
    for (const found of [element, ...element.querySelectorAll(selector)]) {
      if (found.matches(invalid)) this.suspect(found);
      else if (found.matches(messages)) changed.add(found);
    }
    return changed.size > before;
  }

  #keep(element: Element): void {
    if (this.#alerts.size >= maxKept && !this.#alerts.has(element)) return;
    const text = element.closest(`[${ownMark}]`) || !isShown(element) ? "" : textOf(element);
    if (text) this.#alerts.set(element, text.slice(0, maxLength));
  }
}

function errorOf(field: Element): FieldError | undefined {
  const { validationMessage, name } = field as Partial<HTMLInputElement>;
  if (!field.isConnected || (!field.matches(invalid) && !validationMessage)) return undefined;
  const said = (attribute: string): string =>
    field.matches(invalid) ? referenced(field, attribute).filter(isShown).map(textOf).join(" ") : "";
  const message = said("aria-errormessage") || said("aria-describedby") || validationMessage || "is marked as invalid";
  return { field: labelOf(field) || name || field.id || field.localName, message: message.slice(0, maxLength) };
}
