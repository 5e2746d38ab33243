// Reads back what a control holds.

import type { Reading } from "../bridge.ts";
import type { Primitive } from "../declaration.ts";
import { checkedOf } from "./check.ts";
import { controlOf, sliders, textInputs } from "./control.ts";
import { linesOf } from "./editor.ts";
import type { TextField } from "./keyboard.ts";
import { isSelected, namesOf, optionsIn } from "./options.ts";
import { chosenIn, hasList, textOfChoice } from "./popup.ts";

export function read(element: HTMLElement | undefined, primitive: Primitive | undefined): Reading {
  if (!element || !primitive) return { gone: true };
  const control = controlOf(element, primitive);
  if (primitive === "check") return { value: checkedOf(control) };
  if (primitive !== "select") return { value: textIn(control) };
  if (!hasList(control)) return { chosen: optionsIn(control).filter(isSelected).map(namesOf) };
  const chosen = chosenIn(control, element);
  return { chosen, value: textOfChoice(control, element, chosen) };
}

/** An editor that has turned back into plain text is read as that text. */
export function textIn(control: HTMLElement): string {
  if (control.matches(textInputs)) return (control as TextField).value;
  return control.matches(sliders) ? (control.ariaValueNow ?? "") : linesOf(control);
}
