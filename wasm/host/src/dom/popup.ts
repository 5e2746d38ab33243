// What a custom select shows: its list, and its current choice.

import { comboboxes, textInputs } from "./control.ts";
import { closest, holds, is, isShown, lineage, referenced, within } from "./element.ts";
import { isSelected, namesOf, optionsIn, sameName } from "./options.ts";
import { piecesOf, squeeze } from "./text.ts";

/** The names of the options that each control has had picked or marked, for when its list is gone. */
const remembered = new WeakMap<Element, string[][]>();
const maxRemembered = 500;
/** How far above a bare input its tags may be. */
const maxClimb = 3;

export function hasList(control: HTMLElement): boolean {
  return control.matches(`${comboboxes}, [role=listbox]:not(select)`);
}

/** The element that holds the options, wherever in the page it is drawn. */
export function popupOf(control: HTMLElement): HTMLElement | undefined {
  if (control.role === "listbox") return control;
  const owner = closest(control.parentNode, "[role=combobox]") ?? control;
  return [control, owner].flatMap((each) => [
    ...referenced(each, "aria-controls"),
    ...referenced(each, "aria-owns"),
  ])[0];
}

export function remember(control: HTMLElement, option: HTMLElement): string[] {
  const names = namesOf(option);
  const others = (remembered.get(control) ?? []).filter((known) => String(known) !== String(names));
  remembered.set(control, [names, ...others].slice(0, maxRemembered));
  return names;
}

/**
 * The options that the control shows as chosen, each by all its names. Text that
 * is no known option counts as one, so that a leftover choice is never missed.
 * With `searching`, what its input holds is a query and not a choice.
 */
export function chosenIn(control: HTMLElement, wrapper: HTMLElement, searching = false): string[][] {
  const popup = popupOf(control);
  const marked = (popup ? optionsIn(popup) : []).filter(isSelected).map(namesOf);
  if (popup === control) return marked;
  const known = [...(remembered.get(control) ?? []), ...marked];
  const lookUp = (text: string): string[] | undefined =>
    known.find((names) => names.some((name) => sameName(name, text)));
  const { pieces, placeholders } = shownBy(control, wrapper, searching);
  const whole = lookUp(pieces.join(" "));
  const texts = whole
    ? [pieces.join(" ")]
    : pieces.flatMap((text) => (lookUp(text) || !text.split(", ").some(lookUp) ? text : text.split(", ")));

  // One mark alone may only be where the keyboard is.
  const several = marked.length > 1 || popup?.ariaMultiSelectable === "true";
  const shown = texts.map(lookUp).filter((names) => !!names);
  const chosen = [...new Map([...shown, ...(several ? marked : [])].map((names) => [String(names), names])).values()];
  const countsThem = (text: string): boolean =>
    several && [chosen.length, chosen.length - shown.length].includes(Number(/^\D{0,2}(\d+)(\s|$)/.exec(text)?.[1]));
  const unknown = texts.filter((text) => !lookUp(text) && !placeholders.includes(text) && !countsThem(text));
  return [...chosen, ...unknown.map((text) => [text])];
}

/** What the control shows, if that names all that is chosen. It is all that a new document knows of the choice. */
export function textOfChoice(control: HTMLElement, wrapper: HTMLElement, chosen: string[][]): string | undefined {
  if (popupOf(control) === control) return undefined;
  const text = shownBy(control, wrapper, false).pieces.join(" ");
  return chosen.every((names) => names.some((name) => text.includes(name))) ? text : undefined;
}

/** The nearest text to the control: its own, or else the tags beside its input. */
function shownBy(
  control: HTMLElement,
  wrapper: HTMLElement,
  searching: boolean,
): { pieces: string[]; placeholders: string[] } {
  const [input] = is(control, "input")
    ? [control]
    : (within(control, "input:not([aria-hidden=true])") as Iterable<HTMLInputElement>);
  if (input?.value && !searching) return { pieces: [squeeze(input.value)], placeholders: [] };
  const notes = ["aria-describedby", "aria-labelledby"].flatMap((name) => referenced(control, name));
  const skip = (part: HTMLElement): boolean =>
    part.matches("label, legend, [role=listbox], [aria-live], [role=alert]") ||
    (notes.includes(part) && !holds(control, part)) ||
    !isShown(part);
  const boxes =
    control === input ? [...lineage(control)].slice(1, wrapper === control ? 1 + maxClimb : undefined) : [control];
  for (const box of boxes) {
    const others = [...within(box, `${textInputs}, ${comboboxes}`)].filter(
      (each) => each !== input && each.ariaHidden !== "true",
    );
    if (wrapper === control && box !== control && others.length) break;
    const pieces = piecesOf(box, skip).filter((piece) => /[\p{L}\p{N}]/u.test(piece));
    const hints = box.matches("[data-placeholder]")
      ? [box]
      : [...within(box, "[class*=placeholder i], [data-placeholder]")];
    if (pieces.length) return { pieces, placeholders: hints.flatMap((hint) => piecesOf(hint)) };
    if (box === wrapper) break;
  }
  return { pieces: [], placeholders: [] };
}
