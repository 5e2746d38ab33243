// Single events, and the moves of the focus.

import { holds, lineage } from "./element.ts";

type View = typeof globalThis;
type Kind = "Event" | "FocusEvent" | "InputEvent" | "KeyboardEvent" | "MouseEvent" | "PointerEvent" | "ClipboardEvent";

/** Dispatches one event of the target's own window, and returns false if the app prevented its default. */
export function fire<K extends Kind>(
  target: Node,
  kind: K,
  type: string,
  init?: ConstructorParameters<View[K]>[1],
): boolean {
  const view = (target.ownerDocument ?? (target as Document)).defaultView ?? window;
  const Made = view[kind] as typeof Event;
  return target.dispatchEvent(new Made(type, { bubbles: true, cancelable: true, composed: true, ...init }));
}

/** A native change event stays in its shadow root, and a component sends its own. */
export function fireChange(field: Element): void {
  fire(field, "Event", "change", { composed: false, cancelable: false });
}

export function focused(owner: Document): HTMLElement | undefined {
  let active = owner.activeElement;
  while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  return active && active !== owner.body ? (active as HTMLElement) : undefined;
}

export function focus(element: HTMLElement): void {
  withFocusEvents(element.ownerDocument, () => element.focus({ preventScroll: true }));
}

export function blur(element: HTMLElement): void {
  withFocusEvents(element.ownerDocument, () => element.blur());
}

/** A press gives the focus to the nearest element that takes it, and otherwise takes it from the field that had it. */
export function focusByPointer(element: HTMLElement): void {
  const owner = element.ownerDocument;
  for (const each of lineage(element)) {
    if (each.tabIndex < 0 && !each.hasAttribute("tabindex") && !each.isContentEditable) continue;
    // As in Safari, a plain button or link takes none. Focusing is the dearest part of a click.
    if (each.matches(":is(button, a):not([tabindex], [role], [aria-haspopup])")) continue;
    const before = focused(owner);
    focus(each);
    if (focused(owner) !== before || holds(each, before)) return;
  }
  const before = focused(owner);
  if (before) blur(before);
}

/** Browsers move the focus without events while their window is in the background. */
function withFocusEvents(owner: Document, move: () => void): void {
  const before = focused(owner);
  move();
  const after = focused(owner);
  if (before === after || owner.hasFocus()) return;
  for (const [target, relatedTarget, direct, bubbling] of [
    [before, after, "blur", "focusout"],
    [after, before, "focus", "focusin"],
  ] as const) {
    if (!target) continue;
    fire(target, "FocusEvent", direct, { relatedTarget, bubbles: false });
    fire(target, "FocusEvent", bubbling, { relatedTarget });
  }
}
