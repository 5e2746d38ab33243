// Chooses among options that are all in the page: those of a native select or a radio group.

import { toggle } from "./check.ts";
import { is } from "./element.ts";
import { blur, fire, fireChange, focus } from "./events.ts";
import { isSelected, labelsOf, noSuchOption, optionNamed, optionsIn } from "./options.ts";
import { Refusal } from "./pace.ts";
import { nameOf } from "./text.ts";

export async function select(control: HTMLElement, wanted: string[]): Promise<void> {
  const offered = optionsIn(control);
  const native = is(control, "select");
  if (!native && !offered.length) {
    throw new Refusal(
      `${nameOf(control)} is not a select, a combobox, a listbox or a radio group, and holds no single one`,
    );
  }
  if (wanted.length !== 1 && !(native && control.multiple)) throw new Refusal("value must be a single option");
  const chosen = wanted.map((name) => {
    const option = optionNamed(offered, name);
    if (!option) throw noSuchOption(name, labelsOf(offered));
    return option;
  });
  if (!native) return chosen.filter((option) => !isSelected(option)).forEach(toggle);
  focus(control);
  for (const option of control.options) option.selected = chosen.includes(option);
  fire(control, "Event", "input");
  fireChange(control);
  await undefined; // the app renders before its blur handler runs
  blur(control);
}
