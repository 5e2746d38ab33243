// Form controls for an action's params, from their JSON Schema. The runtime checks the values.

import type { Tool } from "../description.ts";
import type { Json } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { field, textOf } from "./parts.ts";
import { humanize, type PanelWords } from "./words.ts";

interface Schema {
  type?: string;
  description?: string;
  enum?: Json[];
  items?: { enum?: Json[] };
  minimum?: number;
  maximum?: number;
  format?: string;
}

interface Control {
  element: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
  /** Undefined while it is left empty. */
  read(): Json | undefined;
  hint?: string;
}

export interface Params {
  fields: HTMLElement[];
  read(): Record<string, Json>;
}

export function paramsOf({ inputSchema }: Tool, given: Record<string, Json>, words: PanelWords): Params {
  const params = Object.entries(inputSchema.properties as Record<string, Schema>);
  // A schema's properties are sorted by name, and its required list is in the order declared.
  const place = (name: string): number => inputSchema.required.indexOf(name) >>> 0;
  const controls = params
    .sort(([a], [b]) => place(a) - place(b))
    .map(([name, schema]) => {
      const required = inputSchema.required.includes(name);
      const control = controlFor(schema, given[name], words);
      // An empty string is a value, so a text field may be left empty unless it has a least length.
      const mayBeEmpty = control.element.type === "text" && !("minLength" in schema);
      Object.assign(control.element, { name, required: required && !mayBeEmpty });
      const hint = [!required && words.optional, control.hint].filter(Boolean).join(" · ");
      const read = (): Json | undefined => control.read() ?? (required ? "" : undefined);
      return { name, read, row: field(schema.description ?? humanize(name), control.element, hint) };
    });
  return {
    fields: controls.map(({ row }) => row),
    read: () => JSON.parse(JSON.stringify(Object.fromEntries(controls.map(({ name, read }) => [name, read()])))),
  };
}

function controlFor(schema: Schema, given: Json | undefined, words: PanelWords): Control {
  const list: (Json | undefined)[] = Array.isArray(given) ? given : [given];
  const options = schema.type === "boolean" ? [true, false] : (schema.enum ?? schema.items?.enum);
  if (options) {
    const multiple = schema.type === "array";
    const label = (value: Json): string => (value === true ? words.yes : value === false ? words.no : textOf(value));
    const element = el(
      "select",
      { multiple },
      !multiple && el("option", { value: "" }, words.choose),
      ...options.map((value, i) => el("option", { value: String(i), selected: list.includes(value) }, label(value))),
    );
    const chosen = (): Json[] =>
      [...element.selectedOptions].flatMap(({ value }) => (value ? options.slice(+value, +value + 1) : []));
    return { element, read: () => (multiple && chosen().length ? chosen() : chosen()[0]) };
  }
  if (schema.type === "array") {
    const element = el("textarea", { rows: 3, value: list.map(textOf).join("\n") });
    const read = (): Json | undefined => (element.value.trim() ? element.value.split("\n").filter(Boolean) : undefined);
    return { element, read, hint: words.onePerLine };
  }
  const numeric = schema.type === "number" || schema.type === "integer";
  const type = numeric ? "number" : schema.format === "date" ? "date" : "text";
  const element = el("input", { type, value: textOf(given), autocomplete: "off" });
  if (numeric) {
    const [min, max] = [textOf(schema.minimum), textOf(schema.maximum)];
    Object.assign(element, { min, max, step: schema.type === "integer" ? "1" : "any" });
  }
  return { element, read: () => (element.value === "" ? undefined : numeric ? element.valueAsNumber : element.value) };
}
