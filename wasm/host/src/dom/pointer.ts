// The sequences of events that a mouse makes.

import { lineage } from "./element.ts";
import { fire, focusByPointer } from "./events.ts";
import { centreOf } from "./reach.ts";

const devices = [
  ["PointerEvent", "pointer"],
  ["MouseEvent", "mouse"],
] as const;

let hovered: WeakRef<HTMLElement> | undefined;

function pointerAt(element: Element): PointerEventInit {
  const { x: clientX, y: clientY } = centreOf(element);
  const view = element.ownerDocument.defaultView;
  return { clientX, clientY, view, pointerId: 1, pointerType: "mouse", isPrimary: true };
}

/** Moves the pointer here from where the last step left it. */
export function hover(element: HTMLElement, at = pointerAt(element)): void {
  const last = hovered?.deref();
  // Chromium stops responding after a mouse event in a frame's document that has been unloaded.
  const from = last?.isConnected && last.ownerDocument.defaultView && last !== element ? last : null;
  const [left, entered] = [[...lineage(from)], [...lineage(element)]];
  const [leaving, entering] = [
    { ...at, relatedTarget: element },
    { ...at, relatedTarget: from },
  ];
  const alone = { bubbles: false, composed: false };
  hovered = new WeakRef(element);
  for (const [kind, device] of devices) {
    if (from) fire(from, kind, `${device}out`, leaving);
    for (const each of left) if (!entered.includes(each)) fire(each, kind, `${device}leave`, { ...leaving, ...alone });
    fire(element, kind, `${device}over`, entering);
    for (const each of entered.toReversed()) {
      if (each === element || !left.includes(each)) fire(each, kind, `${device}enter`, { ...entering, ...alone });
    }
    fire(element, kind, `${device}move`, at);
  }
}

export function click(element: HTMLElement): void {
  const at = pointerAt(element);
  const [down, up] = [
    { ...at, detail: 1, buttons: 1, pressure: 0.5 },
    { ...at, detail: 1 },
  ];
  hover(element, at);
  const withMouse = fire(element, "PointerEvent", "pointerdown", down);
  if (withMouse && fire(element, "MouseEvent", "mousedown", down)) focusByPointer(element);
  fire(element, "PointerEvent", "pointerup", up);
  if (withMouse) fire(element, "MouseEvent", "mouseup", up);
  fire(element, "PointerEvent", "click", up);
}
