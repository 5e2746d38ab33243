// The sequences of events that a pointer and a keyboard make.

import { is } from "./element.ts";
import { centreOf } from "./reach.ts";

/** Dispatches one event, and returns false if the app prevented its default. */
export function fire<Init extends EventInit>(
  target: Element,
  Kind: new (type: string, init?: Init) => Event,
  type: string,
  init?: Init,
): boolean {
  return target.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, ...init } as Init));
}

function pointerAt(element: Element): PointerEventInit {
  const { x: clientX, y: clientY } = centreOf(element);
  return {
    clientX,
    clientY,
    view: element.ownerDocument.defaultView,
    pointerId: 1,
    pointerType: "mouse",
    isPrimary: true,
  };
}

export function hover(element: HTMLElement, at = pointerAt(element)): void {
  for (const [Kind, device] of [
    [PointerEvent, "pointer"],
    [MouseEvent, "mouse"],
  ] as const) {
    fire(element, Kind, `${device}over`, at);
    fire(element, Kind, `${device}enter`, { ...at, bubbles: false });
    fire(element, Kind, `${device}move`, at);
  }
}

export function click(element: HTMLElement): void {
  const at = pointerAt(element);
  const [down, up] = [
    { ...at, detail: 1, buttons: 1, pressure: 0.5 },
    { ...at, detail: 1 },
  ];
  hover(element, at);
  const withMouse = fire(element, PointerEvent, "pointerdown", down);
  if (withMouse && fire(element, MouseEvent, "mousedown", down)) moveFocus(element);
  fire(element, PointerEvent, "pointerup", up);
  if (withMouse) fire(element, MouseEvent, "mouseup", up);
  fire(element, PointerEvent, "click", up);
}

/** A press on something that takes no focus still takes it from the field that had it. */
function moveFocus(element: HTMLElement): void {
  const before = element.ownerDocument.activeElement as HTMLElement | null;
  element.focus({ preventScroll: true });
  if (before && before === element.ownerDocument.activeElement && !before.contains(element)) before.blur();
}

const legacyCodes: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  " ": 32,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Delete: 46,
};

/** Presses a key or a chord, such as "Enter" or "Control+s". */
export function press(element: HTMLElement, chord: string): void {
  const parts = chord.split(/\+(?!$)/);
  const named = parts.pop() ?? "";
  const key = named === "Space" ? " " : named;
  const keyCode = legacyCodes[key] ?? (key.length === 1 ? key.toUpperCase().charCodeAt(0) : 0);
  const init = {
    key,
    keyCode,
    which: keyCode,
    code:
      key === " " ? "Space" : /^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : /^\d$/.test(key) ? `Digit${key}` : key,
    ctrlKey: parts.includes("Control") || parts.includes("Ctrl"),
    shiftKey: parts.includes("Shift"),
    altKey: parts.includes("Alt"),
    metaKey: parts.includes("Meta"),
  };
  element.focus({ preventScroll: true });
  let allowed = fire(element, KeyboardEvent, "keydown", init);
  if (allowed && (key === "Enter" || key.length === 1))
    allowed = fire(element, KeyboardEvent, "keypress", { ...init, charCode: keyCode });
  if (allowed && !parts.length) doDefault(element, key);
  fire(element, KeyboardEvent, "keyup", init);
}

/** Browsers give a synthetic key no default action. */
function doDefault(element: HTMLElement, key: string): void {
  const button = element.matches("button, summary, input:is([type=button], [type=submit], [type=reset])");
  if (key === " " && (button || element.matches("input:is([type=checkbox], [type=radio])"))) element.click();
  else if (key === "Escape") element.closest("dialog")?.requestClose?.();
  else if (key !== "Enter") return;
  else if (button || element.matches("a[href]")) element.click();
  else if (is(element, "input") && element.form) {
    const submit = [...element.form.elements].find((control) => (control as HTMLButtonElement).type === "submit");
    if (submit) (submit as HTMLElement).click();
    else element.form.requestSubmit();
  }
}
