// Reads the values of data-stepwell-* attributes.

import { secretFields } from "../dom/secrets.ts";

export const prefix = "data-stepwell-";

export function attribute(element: Element, name: string): string | undefined {
  return element.getAttribute(prefix + name) ?? undefined;
}

/** The attribute of the element, or of its nearest ancestor that has it. */
export function inherited(element: Element, name: string): string | undefined {
  const holder = element.closest(`[${prefix}${name}]`);
  return holder ? attribute(holder, name) : undefined;
}

/** A flag is on when it is present, unless it has one of the ways in which templates print false. */
export function isOn(flag: string | undefined): boolean {
  return flag !== undefined && !/^\s*(false|0|no|off)\s*$/i.test(flag);
}

export function json(element: Element, name: string): unknown {
  const text = attribute(element, name);
  return text === undefined ? undefined : parse(text, prefix + name);
}

/** The content of a JSON script block. Any other element has none. */
export function block(element: Element): unknown {
  return element.localName === "script" ? parse(element.textContent ?? "", "its script block") : undefined;
}

function parse(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${place} is not JSON: ${(error as Error).message}`);
  }
}

export const controls = "input, select, textarea";

/** What an element stands for: the JSON that it was given, what a control holds, or its text. */
export function valueIn(element: Element): unknown {
  if (element.closest(secretFields)) return null;
  const given = json(element, "value") ?? block(element);
  if (given !== undefined) return given;
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) return element.checked;
  if (element instanceof HTMLSelectElement && element.multiple)
    return [...element.selectedOptions].map(({ value }) => value);
  return element.matches(controls) ? (element as HTMLInputElement).value : textOf(element);
}

/** The element's words, without those of any part that is marked secret. */
export function textOf(element: Element): string {
  const words = (node: Node): string => {
    if (node instanceof Text) return node.data;
    return node instanceof Element && !node.matches(secretFields) && !node.matches("script, style")
      ? [...node.childNodes].map(words).join("")
      : "";
  };
  return words(element).replace(/\s+/g, " ").trim();
}

/** Sanitisers let data attributes through, but neither this bare attribute nor these two tags. */
export const vouched = "[stepwell], script, meta";

export function isIgnored(element: Element): boolean {
  return inherited(element, "ignore") !== undefined;
}

/** Whether the app wrote the element's attributes, and not one of its users. */
export function isOwn(element: Element): boolean {
  return element.matches(vouched) && !isIgnored(element);
}
