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
  if (!element) return false;
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  // What has no box of its own is shown through its children.
  return getComputedStyle(element).display === "contents" && childrenOf(element).some(isShownElement);
}

function isShownElement(node: Node): boolean {
  return isElement(node) && isShown(node);
}

export function isElement(node: Node): node is HTMLElement {
  return node.nodeType === Node.ELEMENT_NODE;
}

/** Yields the node and its ancestors as they are drawn: through slots and shadow roots. */
export function* lineage(node: Node | null): Generator<HTMLElement> {
  for (; node; node = (node as Element).assignedSlot ?? node.parentNode ?? (node as ShadowRoot).host ?? null) {
    if (isElement(node)) yield node;
  }
}

/** Like `Element.closest`, through slots and shadow roots. */
export function closest(node: Node | null, selector: string): HTMLElement | undefined {
  for (const element of lineage(node)) if (element.matches(selector)) return element;
  return undefined;
}

/** The frame that shows the node, unless it is in the runtime's own document. */
export function frameOf(node: Node): HTMLElement | undefined {
  const view = node.ownerDocument?.defaultView;
  return view === window ? undefined : ((view?.frameElement as HTMLElement | null) ?? undefined);
}

/** Whether the node is drawn inside the ancestor, also by way of frames. */
export function holds(ancestor: Element, node: Node | null | undefined): boolean {
  for (; node; node = frameOf(node)) for (const element of lineage(node)) if (element === ancestor) return true;
  return false;
}

/** The children as they are drawn: a shadow root's in place of its host's, and what is assigned to a slot. */
export function childrenOf(element: Element): Node[] {
  const assigned = is(element, "slot") ? element.assignedNodes() : [];
  return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
}

/** Yields the outermost descendants that match, among the first `limit` elements as they are drawn. */
export function* within(root: Element, selector: string, limit = Number.POSITIVE_INFINITY): Generator<HTMLElement> {
  let left = limit;
  function* search(parent: Element): Generator<HTMLElement> {
    const children = is(parent, "slot") ? childrenOf(parent) : (parent.shadowRoot ?? parent).children;
    for (const child of children) {
      if (left-- <= 0) return;
      if (!isElement(child)) continue;
      if (child.matches(selector)) yield child;
      else yield* search(child);
    }
  }
  yield* search(root);
}

/** The elements whose ids an attribute lists, such as aria-controls. */
export function referenced(element: Element, attribute: string): HTMLElement[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const ids = element.getAttribute(attribute)?.match(/\S+/g) ?? [];
  return ids.flatMap((id) => root.getElementById?.(id) ?? element.ownerDocument.getElementById(id) ?? []);
}
