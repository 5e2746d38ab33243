// Calls the functions that declarations keep in the page.

import type { Labelled } from "../api.ts";
import type { Handlers, Hook } from "../bridge.ts";
import type { Moment, Page } from "../page.ts";
import { outcomeOf, then } from "./values.ts";

/** More than a schema or a message spells out, so the engine can tell that there are more. */
const optionsSent = 51;

export function hookHandlers(page: Page): Handlers<"test" | "options" | "preview" | "result" | "match"> {
  const find = ({ action = "", path = "", check }: Hook): ((input?: unknown, since?: Moment) => unknown) => {
    let found: unknown = check
      ? page.checks.get(check)?.check
      : (page.actions.get(action) ?? page.retired?.get(action));
    for (const key of path.match(/\w+/g) ?? []) found = (found as Record<string, unknown> | undefined)?.[key];
    if (typeof found === "function") return found as () => unknown;
    throw new Error(
      check ? `the page declares no check "${check}"` : `this page does not declare ${path} of ${action}`,
    );
  };
  return {
    test: (hook) =>
      then(find(hook)(hook.input, hook.since), (value) =>
        typeof value === "string" ? { reason: value } : { holds: !!value },
      ),
    options: (hook) =>
      then(find(hook)(), (options) => {
        const wanted = new Set([hook.input].flat().map(String));
        return [...(options as Iterable<unknown>)]
          .filter((option, i) => i < optionsSent || wanted.has(String(option)))
          .map(scalar);
      }),
    preview: (hook) => then(find(hook)(hook.input), labelled),
    result: (hook) => then(find(hook)(hook.input), outcomeOf),
    match: ({ pattern, text }) => new RegExp(pattern, "u").test(text),
  };
}

function scalar(option: unknown): unknown {
  if (["string", "number", "boolean"].includes(typeof option)) return option;
  throw new Error("each option must be a string, a number or a boolean");
}

function labelled(preview: unknown): Labelled[] {
  if (typeof preview !== "object" || preview === null) throw new Error("it must give an object of labelled values");
  const pairs = Array.isArray(preview) ? preview.map(({ label, value }) => [label, value]) : Object.entries(preview);
  return pairs.map(([label, value]) => ({
    label: String(label),
    value: typeof value === "object" ? JSON.stringify(value) : String(value ?? ""),
  }));
}
