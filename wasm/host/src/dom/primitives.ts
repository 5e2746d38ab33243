// Each primitive fires the events that a person's input would, so the app's own handlers and validation run.

import type { Args, Primitive } from "../declaration.ts";
import { check } from "./check.ts";
import { Combobox } from "./combobox.ts";
import { comboboxes, sliders, textInputs } from "./control.ts";
import { typeRichText } from "./editor.ts";
import { blur } from "./events.ts";
import { press, type TextField } from "./keyboard.ts";
import { type Pace, Refusal } from "./pace.ts";
import { click, hover } from "./pointer.ts";
import { hasList } from "./popup.ts";
import { scroll } from "./scroll.ts";
import { select } from "./select.ts";
import { slide } from "./slider.ts";
import { nameOf } from "./text.ts";
import { typeText } from "./typing.ts";

export interface Gesture {
  /** What the app declared: the control, or something around it. */
  element: HTMLElement;
  control: HTMLElement;
  args: Args;
  keepFocus?: boolean;
  pace: Pace;
}

export const primitives: Record<Primitive, (gesture: Gesture) => unknown> = {
  click: activate,
  navigate: activate,
  type,
  hover: ({ control }) => hover(control),
  press: ({ control, args }) => press(control, args.key),
  scroll: ({ control, args }) => scroll(control, args.to),
  check: ({ control, args, pace }) => check(control, args.checked, pace),
  select({ element, control, args, pace }) {
    const wanted = [args.value].flat().map(String);
    if (!hasList(control)) return select(control, wanted);
    return new Combobox(control, element, pace).choose(wanted, Array.isArray(args.value));
  },
};

function activate({ control }: Gesture): void {
  if (control.matches("input[type=file]")) {
    throw new Refusal("only a person can choose a file; make this step a handoff");
  }
  click(control);
}

/** Leaves the field afterwards, as many commit only then. One that offers suggestions would drop them. */
async function type({ control, args, keepFocus, pace }: Gesture): Promise<void> {
  const text = String(args.text);
  if (control.matches(textInputs)) await typeText(control as TextField, text, pace);
  else if (control.matches(sliders)) await slide(control, text, pace);
  else if (control.isContentEditable) await typeRichText(control, text, pace);
  else throw new Refusal(`${nameOf(control)} is not a text field, and holds no single one`);
  if (keepFocus ?? control.matches(comboboxes)) return;
  await undefined; // the app renders before its blur handler runs
  blur(control);
}
