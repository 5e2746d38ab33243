// Turns an element's attributes into declarations. The engine judges them, as it does any other.

import type { Declaration } from "../adapters/binding.ts";
import { attribute, block, controls, inherited, isOn, isOwn, json, prefix, valueIn } from "./attributes.ts";

type Reader = (element: Element, id: string) => Declaration & Record<string, unknown>;

export const readers = {
  action: (element, id) => ({
    ...operation(element),
    id,
    element,
    region: inherited(element, "region"),
    ...shows(element),
  }),
  flow: (element, id) => ({ ...operation(element), id }),
  record: (element, id) => ({
    id,
    label: attribute(element, "label"),
    region: inherited(element, "region"),
    // Typing in a control changes no attribute, so such a record is read around each call.
    fields: element.querySelector(`:is(${controls})[${prefix}field]`) ? () => fields(element) : fields(element),
  }),
  region: (element, id) => ({ id, element, label: attribute(element, "label"), coverage: json(element, "coverage") }),
  state: (element, id) => ({ id, read: () => valueIn(element) }),
} satisfies Record<string, Reader>;

const flags = ["confirm", "internal", "handoff", "secret", "retain", "keep-focus"];
const texts = ["desc", "kind", "primitive"];
const data = ["params", "steps", "timeout", "debounce"];

/** Every attribute that means something, without its prefix. */
export const names = [
  ...Object.keys(readers),
  ...flags,
  ...texts,
  ...data,
  ...["expect", "expect-desc", "fail-when", "preview", "unavailable", "shows"],
  ...["label", "fields", "field", "value", "coverage", "check", "failure", "for", "present", "absent", "ignore"],
];

/** htmx and Turbo show new content a moment before it works. */
const arriving = ".htmx-added, .htmx-settling, [data-turbo-preview]";

function operation(element: Element): Record<string, unknown> {
  const found: Record<string, unknown> = { ...expectation(element), ...(block(element) as object) };
  for (const { name: full, value } of element.attributes) {
    if (!full.startsWith(prefix)) continue;
    const name = full.slice(prefix.length);
    if (flags.includes(name)) found[name === "keep-focus" ? "keepFocus" : name] = isOn(value);
    else if (data.includes(name)) found[name] = json(element, name);
    // A misspelt name goes to the engine too, which refuses it and suggests the right one.
    else if (texts.includes(name) || !names.includes(name)) found[name] = value;
  }
  const preview = json(element, "preview") ?? found.preview;
  if (preview !== undefined) found.preview = (): unknown => preview;
  if ("available" in found) throw new Error(`markup has no "available"; give the reason in ${prefix}unavailable`);
  found.available = (): boolean | string => attribute(element, "unavailable") ?? !element.closest(arriving);
  return found;
}

function expectation(element: Element): object {
  const [check, desc, failWhen] = ["expect", "expect-desc", "fail-when"].map((name) => attribute(element, name));
  return (check ?? desc ?? failWhen) === undefined ? {} : { expect: { check, desc, failWhen } };
}

function shows(element: Element): object {
  const record = inherited(element, "shows");
  return record === undefined ? {} : { record };
}

function fields(record: Element): object {
  const own = [...record.querySelectorAll(`[${prefix}field]`)].filter(
    (field) => field.closest(`[${prefix}record]`) === record && isOwn(field),
  );
  const given = (json(record, "fields") ?? block(record)) as object | undefined;
  return { ...given, ...Object.fromEntries(own.map((field) => [attribute(field, "field"), valueIn(field)])) };
}
