// Enters text in an input or a textarea.

import { is } from "./element.ts";
import { fireChange, focus } from "./events.ts";
import { insert, stroke, type TextField } from "./keyboard.ts";
import { type Pace, Refusal } from "./pace.ts";

/** The inputs that take a whole value from a picker, with an example of it. */
const pickers: Record<string, string> = {
  date: "2030-12-31",
  time: "23:59",
  "datetime-local": "2030-12-31T23:59",
  month: "2030-12",
  week: "2030-W52",
  color: "#1a2b3c",
  number: "1234.5",
  range: "50",
};

/** Masks are for codes and amounts. Longer text is not tried again key by key. */
const maxMasked = 64;
/** How long a field may take to show a value that its app holds elsewhere, in milliseconds. */
const lateValue = 250;

/** Replaces what the field holds. The text goes in at once, like a paste, unless the field wants single keys. */
export async function typeText(field: TextField, text: string, pace: Pace): Promise<void> {
  refuseUnfit(field, text);
  focus(field);
  if (field.type in pickers) stroke(field, "Unidentified", () => insert(field, text, true));
  else if (!enterAtOnce(field, text)) await enterByKeys(field, text, pace);
  else if (!shows(field, text) && text.length <= maxMasked) {
    if (!(await pace.until(() => shows(field, text), lateValue))) await enterByKeys(field, text, pace);
  }
  // React and Vue render in a microtask, and their change and blur handlers must see the result.
  await undefined;
  fireChange(field);
}

/** Returns false if the field took the first key for itself, as one that only listens to keys does. */
export function enterAtOnce(field: TextField, text: string): boolean {
  // In an empty field, Backspace may take back a tag.
  const [first = field.value ? "Backspace" : "Unidentified"] = text;
  field.select();
  return stroke(field, /\s/.test(first) ? "Unidentified" : first, () => insert(field, text, true));
}

async function enterByKeys(field: TextField, text: string, pace: Pace): Promise<void> {
  await pace.settle();
  // A mask that keeps its own state may delete one character for each key, whatever is selected.
  for (let before: string | undefined, left = maxMasked; field.value && field.value !== before && left--; ) {
    before = field.value;
    field.select();
    stroke(field, "Backspace", () => insert(field, "", true));
    await pace.settle();
  }
  for (const character of text) {
    // Enter could submit, and Tab could leave.
    stroke(field, /[\n\r\t]/.test(character) ? "Unidentified" : character, () => insert(field, character));
    await pace.settle();
  }
}

/** Whether the letters and digits arrived, give or take zeros that pad a number. The engine judges the spelling. */
function shows(field: TextField, text: string): boolean {
  const core = (spelled: string): string => spelled.toLowerCase().replace(/[^\p{L}\p{N}]|0/gu, "");
  return field.value === text || (text ? core(field.value).includes(core(text)) : !core(field.value));
}

function refuseUnfit(field: TextField, text: string): void {
  if (field.maxLength >= 0 && text.length > field.maxLength) {
    throw new Refusal(`text has ${text.length} characters, and the field takes ${field.maxLength}`);
  }
  if (!is(field, "input")) return;
  if (/[\r\n]/.test(text.trim())) throw new Refusal("text has several lines, and the field takes one");
  const { type, min, max, step } = field;
  if (!(type in pickers)) return;
  const { value } = Object.assign(document.createElement("input"), { type, min, max, step }, { value: text });
  if (type === "range" && (!text || Number(value) !== Number(text))) {
    throw new Refusal(`text must be a number from ${min || 0} to ${max || 100}, in steps of ${step || 1}`);
  }
  if (type === "color" ? value !== text.toLowerCase() : text && !value) {
    throw new Refusal(`text must be a ${type}, written like ${pickers[type]}`);
  }
}
