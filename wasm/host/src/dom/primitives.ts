// Each primitive fires the events that a person's input would, so the app's own handlers and validation run.

import type { Args, Primitive } from "../declaration.ts";
import { is } from "./element.ts";
import { click, fire, hover, press } from "./events.ts";
import { isChecked, namesOf } from "./read.ts";

/** Thrown before anything has changed, when a control cannot take the argument. */
export class Refusal extends Error {}

const primitives: Record<Primitive, (element: HTMLElement, args: Args) => void> = {
  click,
  navigate: click,
  hover,
  type: (element, { text }) => type(element, String(text)),
  select: (element, { value }) => select(element, [value].flat().map(String)),
  press: (element, { key }) => press(element, key),
  scroll: (element, { to }) => scroll(element, to),
  check(element, { checked }) {
    if (isChecked(element) !== checked) click(element);
  },
};

export function perform(primitive: Primitive, element: HTMLElement, args: Args): void {
  primitives[primitive](element, args);
}

function type(field: HTMLElement, text: string): void {
  if (!is(field, "input") && !is(field, "textarea")) throw new Refusal(`<${field.localName}> is not a text field`);
  if (field.maxLength >= 0 && text.length > field.maxLength) {
    throw new Refusal(`text has ${text.length} characters, and the field takes ${field.maxLength}`);
  }
  field.focus({ preventScroll: true });
  const input = { inputType: text ? "insertText" : "deleteContentBackward", data: text || null };
  if (!fire(field, InputEvent, "beforeinput", input)) return;
  // React hides a value that is set through the element's own property.
  Reflect.set(Object.getPrototypeOf(field), "value", text, field);
  fire(field, InputEvent, "input", input);
  fire(field, Event, "change");
}

function select(element: HTMLElement, wanted: string[]): void {
  if (!is(element, "select")) throw new Refusal(`<${element.localName}> is not a select`);
  if (wanted.length !== 1 && !element.multiple) throw new Refusal("value must be a single option");
  const offered = [...element.options].filter((option) => !option.matches(":disabled"));
  const chosen = wanted.map((name) => {
    const option = offered.find(({ value }) => value === name) ?? offered.find((each) => namesOf(each).includes(name));
    if (option) return option;
    throw new Refusal(`there is no option "${name}"; there are ${offered.map(({ label }) => label).join(", ")}`);
  });
  element.focus({ preventScroll: true });
  for (const option of element.options) option.selected = chosen.includes(option);
  fire(element, Event, "input");
  fire(element, Event, "change");
}

function scroll(element: HTMLElement, to: "top" | "up" | "down" | "bottom" | undefined): void {
  const { scrollTop: now, clientHeight: screen, scrollHeight: all } = element;
  if (to)
    element.scrollTo({ top: { top: 0, up: now - screen, down: now + screen, bottom: all }[to], behavior: "instant" });
  else element.scrollIntoView({ block: "center", behavior: "instant" });
}
