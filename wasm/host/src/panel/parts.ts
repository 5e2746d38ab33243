// What the panel's views share.

import type { Assistant } from "../assistant.ts";
import type { Json } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { type Icon, icon } from "./icons.ts";
import type { PanelWords } from "./words.ts";

export interface Context {
  assistant: Assistant;
  words: PanelWords;
  /** Does something for the person, shows its failure, and resolves with whether it worked. */
  attempt(work: () => Promise<unknown>): Promise<boolean>;
}

export function button(label: string, className: string, onclick: () => unknown): HTMLButtonElement {
  return el("button", { type: "button", className, onclick: () => void onclick() }, label);
}

export function iconButton(name: Icon, label: string, onclick: () => unknown): HTMLButtonElement {
  const properties = { className: "icon", name, title: label, ariaLabel: label, onclick: () => void onclick() };
  return el("button", { type: "button", ...properties }, icon(name));
}

export const field = (label: string, control: HTMLElement, hint?: string | false): HTMLElement =>
  el("label", { className: "field" }, el("span", {}, label, hint && el("small", {}, hint)), control);

export function form(onSubmit: () => unknown, ...children: (Node | false | undefined)[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return el("form", { onsubmit }, ...children);
}

/** Text that only a screen reader gives. */
export const spoken = (text: string): HTMLElement => el("span", { className: "spoken" }, text);

export const textOf = (value: Json | undefined): string =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

export const timeOf = (time: string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export interface Row {
  key: string;
  /** All that the row is drawn from. */
  inputs: unknown[];
  draw(): HTMLElement;
}

/** Keeps an element's children in step with a list. A row whose inputs are the same keeps its focus, selection and typing. */
export class Rows {
  readonly #parent: HTMLElement;
  #drawn = new Map<string, { inputs: unknown[]; element: HTMLElement }>();

  constructor(parent: HTMLElement) {
    this.#parent = parent;
  }

  show(rows: Row[]): void {
    const same = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);
    const before = this.#drawn;
    this.#drawn = new Map(
      rows.map(({ key, inputs, draw }) => {
        const old = before.get(key);
        return [
          key,
          { inputs, element: old?.inputs.every((input, i) => same(input, inputs[i])) ? old.element : draw() },
        ];
      }),
    );
    for (const [key, { element }] of before) if (this.#drawn.get(key)?.element !== element) element.remove();
    let next = this.#parent.firstElementChild;
    for (const { element } of this.#drawn.values()) {
      if (element === next) next = next.nextElementSibling;
      else this.#parent.insertBefore(element, next);
    }
  }
}
