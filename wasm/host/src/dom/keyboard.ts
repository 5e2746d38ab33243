// The sequences of events that a keyboard makes, and the default actions that browsers deny to synthetic keys.

import { textInputs } from "./control.ts";
import { closest, is, isShown, within } from "./element.ts";
import { blur, fire, focus } from "./events.ts";

export type TextField = HTMLInputElement | HTMLTextAreaElement;

const legacyCodes: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  " ": 32,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Delete: 46,
  ",": 188,
  "-": 189,
  ".": 190,
  "/": 191,
};

function isCharacter(key: string): boolean {
  return [...key].length === 1;
}

/** Sends one key down and up. Between the two it runs `act` and returns true, unless the app took the key for itself. */
export function stroke(element: HTMLElement, key: string, act: () => void, held: EventModifierInit = {}): boolean {
  const [letter, digit] = [/^[a-z]$/i.test(key), /^\d$/.test(key)];
  const keyCode = legacyCodes[key] ?? (letter || digit ? key.toUpperCase().charCodeAt(0) : 0);
  const code = letter ? `Key${key.toUpperCase()}` : digit ? `Digit${key}` : key === " " ? "Space" : key;
  const init = { key, code, keyCode, which: keyCode, ...held };
  let allowed = fire(element, "KeyboardEvent", "keydown", init);
  if (allowed && (key === "Enter" || isCharacter(key)) && !held.ctrlKey && !held.metaKey) {
    const charCode = key === "Enter" ? 13 : key.codePointAt(0);
    allowed = fire(element, "KeyboardEvent", "keypress", { ...init, charCode, keyCode: charCode, which: charCode });
  }
  if (allowed) act();
  fire(element, "KeyboardEvent", "keyup", init);
  return allowed;
}

/** Presses a key or a chord, such as "Enter" or "Control+s". Returns false if the app took it for itself. */
export function press(element: HTMLElement, chord: string): boolean {
  const parts = chord.split(/\+(?!$)/);
  const named = parts.pop() ?? "";
  const key = named === "Space" ? " " : named;
  const held = {
    ctrlKey: parts.includes("Control") || parts.includes("Ctrl"),
    shiftKey: parts.includes("Shift"),
    altKey: parts.includes("Alt"),
    metaKey: parts.includes("Meta"),
  };
  const command = held.ctrlKey || held.altKey || held.metaKey;
  focus(element);
  return stroke(element, key, () => command || doDefault(element, key, held.shiftKey), held);
}

/** Puts text in place of a field's selection, or of all that it holds. No text deletes. */
export function insert(field: TextField, text: string, all = false): void {
  const input = { inputType: text ? "insertText" : "deleteContentBackward", data: text || null };
  if (!fire(field, "InputEvent", "beforeinput", input)) return;
  const { value } = field;
  const [start, end] = all
    ? [0, value.length]
    : [field.selectionStart ?? value.length, field.selectionEnd ?? value.length];
  const kept = value.slice(0, text || start < end ? start : Math.max(0, start - 1)) + text;
  // React hides a value that is set through the element's own property.
  Reflect.set(Object.getPrototypeOf(field), "value", kept + value.slice(end), field);
  if (!all && field.selectionStart !== null) field.setSelectionRange(kept.length, kept.length);
  fire(field, "InputEvent", "input", { ...input, cancelable: false });
}

function doDefault(element: HTMLElement, key: string, shift: boolean): void {
  const button = element.matches("button, summary, input:is([type=button], [type=submit], [type=reset])");
  const field = element.matches(textInputs) && element.matches(":read-write") ? (element as TextField) : undefined;
  if (key === "Tab") tab(element, shift ? -1 : 1);
  else if (key === "Escape") (closest(element, "dialog:modal") as HTMLDialogElement | undefined)?.requestClose?.();
  else if (field && (isCharacter(key) || key === "Backspace")) insert(field, key === "Backspace" ? "" : key);
  else if (key === " " && (button || element.matches("input:is([type=checkbox], [type=radio])"))) element.click();
  else if (key !== "Enter") return;
  else if (button || element.matches("a[href]")) element.click();
  else if (field && is(element, "textarea")) insert(field, "\n");
  else if (is(element, "input") && element.form) submit(element.form);
}

function submit(form: HTMLFormElement): void {
  const button = [...form.elements].find((control) => (control as HTMLButtonElement).type === "submit");
  if (button) (button as HTMLElement).click();
  else form.requestSubmit();
}

function tab(from: HTMLElement, step: number): void {
  const scope = closest(from, "dialog:modal") ?? from.ownerDocument.body;
  const stops = [
    ...within(scope, "a[href], button, input, select, textarea, summary, [contenteditable], [tabindex='0']"),
  ].filter((each) => each === from || (!each.matches(":disabled, [tabindex^='-']") && isShown(each)));
  const next = stops.includes(from) ? stops[stops.indexOf(from) + step] : undefined;
  if (next) focus(next);
  else blur(from);
}
