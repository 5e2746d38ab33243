// Sets checkboxes, switches, radios and toggle buttons.

import { radios, surfaceOf } from "./control.ts";
import { is } from "./element.ts";
import { type Pace, Refusal } from "./pace.ts";
import { click } from "./pointer.ts";
import { nameOf } from "./text.ts";

/** "true", "false" or "mixed", and nothing for an element that does not tell. */
export function checkedOf(control: HTMLElement): string | undefined {
  if (is(control, "input")) {
    if (!/^(checkbox|radio)$/.test(control.type)) return undefined;
    return control.indeterminate ? "mixed" : String(control.checked);
  }
  const { checked } = control as { checked?: unknown };
  return control.ariaChecked ?? control.ariaPressed ?? (typeof checked === "boolean" ? String(checked) : undefined);
}

export function check(control: HTMLElement, checked: boolean, pace: Pace): void | Promise<void> {
  const before = checkedOf(control);
  if (!before) throw new Refusal(`${nameOf(control)} does not tell whether it is checked; give it aria-checked`);
  if (before === String(checked)) return;
  if (!checked && control.matches(radios)) throw new Refusal("a radio button is cleared by checking another");
  toggle(control);
  if (before !== "mixed") return;
  return pace.settle().then(() => {
    if (checkedOf(control) === String(!checked)) toggle(control);
  });
}

/** Clicks the label where that is all that a person could click. */
export function toggle(control: HTMLElement): void {
  const surface = surfaceOf(control);
  click(is(surface, "label") ? surface : control);
}
