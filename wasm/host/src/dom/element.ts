import type { ElementSource } from "../declaration.ts";
import { current } from "../host/values.ts";

/** Returns the element that a declaration names, if it is in a document. */
export function elementOf(source: ElementSource): HTMLElement | undefined {
  const found = current(source);
  const element = found && typeof found === "object" && "current" in found ? found.current : found;
  if (element && element.nodeType !== Node.ELEMENT_NODE) {
    throw new Error("element must give a DOM element, as in () => document.querySelector(…)");
  }
  return element?.isConnected ? (element as HTMLElement) : undefined;
}

/** Tests the tag, as `instanceof` fails for the elements of a frame. */
export function is<Tag extends keyof HTMLElementTagNameMap>(
  element: Element,
  tag: Tag,
): element is HTMLElementTagNameMap[Tag] {
  return element.localName === tag;
}

export function isShown(element: Element | undefined): boolean {
  return !!element?.checkVisibility({ visibilityProperty: true });
}

/** Yields the node and its ancestors as they are drawn: through slots and shadow roots. */
export function* lineage(node: Node | null): Generator<Element> {
  for (; node; node = (node as Element).assignedSlot ?? node.parentNode ?? (node as ShadowRoot).host ?? null) {
    if (node.nodeType === Node.ELEMENT_NODE) yield node as Element;
  }
}

export function holds(ancestor: Element, node: Node | null): boolean {
  for (const element of lineage(node)) if (element === ancestor) return true;
  return false;
}

export function isSecretField(element: Element): boolean {
  return element.matches(secretFields);
}

export const secretFields =
  "input[type=password], [data-stepwell-secret], [autocomplete*=password], [autocomplete*=cc-number], [autocomplete*=cc-csc], [autocomplete*=one-time-code]";

/** Names an element for a message, such as `<div#cookies> "We use cookies"`. */
export function nameOf(element: Element): string {
  const mark = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  const words = (element.ariaLabel ?? element.textContent ?? "").replace(/\s+/g, " ").trim();
  return `<${element.localName}${mark}>${words && words.length <= 200 ? ` "${words}"` : ""}`;
}
