// Reads back what a control holds.

import type { Reading } from "../bridge.ts";
import type { Primitive } from "../declaration.ts";
import { is } from "./element.ts";

export function read(element: HTMLElement | undefined, primitive: Primitive | undefined): Reading {
  if (!element) return { gone: true };
  if (primitive === "check") return { value: String(isChecked(element)) };
  if (is(element, "select")) return { chosen: [...element.selectedOptions].map(namesOf) };
  return is(element, "input") || is(element, "textarea") ? { value: element.value } : { gone: true };
}

export function isChecked(element: HTMLElement): boolean {
  return is(element, "input") ? element.checked : (element.ariaChecked ?? element.ariaPressed) === "true";
}

export function namesOf(option: HTMLOptionElement): string[] {
  return [option.value, option.label];
}
