// The options of a select, a list or a radio group, and how an argument names one.

import { checkedOf } from "./check.ts";
import { radios } from "./control.ts";
import { is, within } from "./element.ts";
import { Refusal } from "./pace.ts";
import { labelOf, piecesOf, squeeze } from "./text.ts";

const options = `[role=option], [role=menuitemradio], [role=menuitemcheckbox], ${radios}`;
const maxListed = 20;

export function optionsIn(list: HTMLElement): HTMLElement[] {
  if (is(list, "select")) return [...list.options];
  return [...within(list, options)].filter((option) => option.ariaHidden !== "true");
}

/** Its value if it has one, its label, and the first line of a label that has several. */
export function namesOf(option: HTMLElement): string[] {
  if (is(option, "option")) return [option.value, option.label];
  const { value } = option as { value?: unknown };
  const own = option.dataset.value ?? option.getAttribute("value") ?? (is(option, "input") ? undefined : value);
  const pieces = piecesOf(option);
  const names = [
    typeof own === "string" && own,
    pieces[0],
    pieces.length > 1 && pieces.join(""),
    pieces.join(" "),
    labelOf(option),
  ];
  return [...new Set(names.filter((name): name is string => !!name).reverse())].reverse();
}

export function labelsOf(offered: HTMLElement[]): string[] {
  return offered.filter(isEnabled).map((option) => namesOf(option).at(-1) ?? "");
}

export function isSelected(option: HTMLElement): boolean {
  if (is(option, "option")) return option.selected;
  return (checkedOf(option) ?? option.ariaSelected) === "true";
}

function isEnabled(option: HTMLElement): boolean {
  return !option.matches(":disabled, [aria-disabled=true]");
}

export function sameName(a: string, b: string): boolean {
  return squeeze(a).toLowerCase() === squeeze(b).toLowerCase();
}

/** Finds the option by its value, else by its label, else by any name in any case. It never guesses between two. */
export function optionNamed(offered: HTMLElement[], name: string): HTMLElement | undefined {
  const named = offered
    .map((option) => ({ option, names: namesOf(option) }))
    .filter(({ names }) => names.some((each) => sameName(each, name)));
  const found = [
    named.filter(({ option }) => (option.dataset.value ?? (option as HTMLOptionElement).value) === name),
    named.filter(({ names }) => names.at(-1) === name),
    named,
  ].find((matches) => matches.length);
  if (!found) return undefined;
  const enabled = found.filter(({ option }) => isEnabled(option));
  if (!enabled.length) throw new Refusal(`the option "${name}" is disabled`);
  // A list may repeat an option, as in a group of favourites. Only a value shows that two are the same.
  const values = new Set(
    enabled.map(({ option }) => option.dataset.value ?? ((option as HTMLOptionElement).value || option)),
  );
  if (values.size === 1) return enabled[0]?.option;
  throw new Refusal(`"${name}" fits several options: ${listed(enabled.map(({ names }) => names.join(" / ")))}`);
}

export function noSuchOption(name: string, labels: string[]): Refusal {
  return new Refusal(`there is no option "${name}"${labels.length ? `; there are ${listed(labels)}` : ""}`);
}

function listed(names: string[]): string {
  const more = names.length - maxListed;
  return names.slice(0, maxListed).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
