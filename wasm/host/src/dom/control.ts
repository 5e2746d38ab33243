// Finds the real control in what an app declared, which is often a component's outer element.

import type { Primitive } from "../declaration.ts";
import { childrenOf, closest, is, isElement, isShown, lineage, within } from "./element.ts";
import { textOf } from "./text.ts";

export const editors = "[contenteditable]:not([contenteditable=false]), [role=textbox]:not(input, textarea)";
export const sliders = ":is([role=slider], [role=spinbutton]):not(input)";
/** An input that opens a dialog, such as a calendar, is a text field. */
export const comboboxes =
  ":is([role=combobox], [aria-haspopup=listbox]):not(select, [list], input[aria-haspopup=dialog])";
export const radios = "input[type=radio], [role=radio]";
export const textInputs =
  "textarea, input:not([type=checkbox], [type=radio], [type=button], [type=submit], [type=reset], [type=image], [type=file], [type=hidden])";

const buttons = "button, a[href], summary, input:is([type=button], [type=submit], [type=reset]), [role=button]";
const kinds = {
  select: `select, ${comboboxes}, [role=listbox], [role=radiogroup]`,
  check: `input[type=checkbox], ${radios}, [role=checkbox], [role=switch], [role=menuitemcheckbox], [role=menuitemradio]`,
  type: `${textInputs}, ${editors}, ${sliders}`,
};
const fields = Object.values(kinds).join();

/** A component is small. Looking no further keeps a step's cost apart from the size of the page. */
const maxWrapperSize = 400;

/** The primitive that suits an element, or the one field that it wraps. */
export function primitiveFor(element: HTMLElement): Primitive {
  const mayWrap = element.matches("div, span, label, p, fieldset") || element.localName.includes("-");
  const plain = mayWrap && element.matches(":not([role]), [role=group], [role=presentation], [role=none]");
  const found = element.matches(fields) ? [element] : plain ? inside(element, fields) : [];
  if (found.length > 1) return found.every((each) => each.matches(radios)) ? "select" : "click";
  return (["select", "check", "type"] as const).find((kind) => found[0]?.matches(kinds[kind])) ?? "click";
}

/** The element that takes the primitive: the declared one, or else the only one inside it that could. */
export function controlOf(element: HTMLElement, primitive: Primitive): HTMLElement {
  if (primitive === "scroll") return element;
  if (primitive in kinds || primitive === "press") {
    const selector = primitive === "press" ? fields : kinds[primitive as keyof typeof kinds];
    if (element.matches(selector) || (primitive === "press" && element.tabIndex >= 0)) return element;
    return only(inside(element, selector)) ?? element;
  }
  if (element.matches(`${buttons}, ${fields}, tr, li`)) return element;
  // A row that holds a button among other things is not that button.
  const button = only(inside(element, buttons));
  return button && textOf(button) === textOf(element) && !inside(element, fields).length ? button : element;
}

function only<T>(found: T[]): T | undefined {
  return found.length === 1 ? found[0] : undefined;
}

/** Leaves out what libraries add beside a control: its list, a hidden copy for forms, an editor's toolbar. */
function inside(wrapper: HTMLElement, selector: string): HTMLElement[] {
  if (is(wrapper, "label") && wrapper.control?.matches(selector)) return [wrapper.control];
  const found = [...within(wrapper, selector, maxWrapperSize)].filter((each) => each.ariaHidden !== "true");
  for (const preferred of [comboboxes, editors]) {
    const [main, ...more] = found.filter((each) => each.matches(preferred) && isShown(each));
    const rest = found.filter((each) => each !== main && !each.matches("[role=listbox]") && isShown(each));
    if (main && !more.length && (!rest.length || selector !== fields)) return [main];
  }
  return found.length > 1 ? found.filter((each) => isShown(surfaceOf(each))) : found;
}

/** What a person sees of an element. A styled checkbox hides its input behind a label. */
export function surfaceOf(element: HTMLElement): HTMLElement {
  if (is(element, "input") && /^(checkbox|radio|range)$/.test(element.type)) {
    const { width, height } = element.getBoundingClientRect();
    const style = getComputedStyle(element);
    const clipped = style.clip !== "auto" || style.clipPath !== "none" || style.pointerEvents === "none";
    if (width > 2 && height > 2 && !clipped && style.opacity !== "0" && isShown(element)) return element;
    const [, parent] = lineage(element);
    return [...(element.labels ?? [])].find(isShown) ?? (isShown(element) && parent ? parent : element);
  }
  if (element.getClientRects().length || !isShown(element)) return element;
  const child = childrenOf(element).filter(isElement).find(isShown);
  return child ? surfaceOf(child) : element;
}

export function isDisabled(control: HTMLElement, primitive: Primitive): boolean {
  if (control.matches(":disabled") || closest(control, "[inert], [aria-disabled=true]")) return true;
  if (primitive in kinds && control.ariaReadOnly === "true") return true;
  return primitive === "type" && control.matches("[readonly], [contenteditable=false]");
}
