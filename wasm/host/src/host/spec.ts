import type { Declared as Sent } from "../bridge.ts";
import type { Declared } from "../page.ts";
import { debounceProblem } from "./debounce.ts";
import { messageOf } from "./values.ts";

const maxDepth = 64;

/** Splits a declaration into data for the engine and the paths of what stays here. The engine judges both. */
export function specOf(declared: Declared): Omit<Sent, "ids"> {
  const { id, isFlow: flow, element, available, record, keepFocus, debounce, ...data } = declared;
  const hooks = ["element", "record"].filter((name) => name in declared);
  if (available !== undefined) hooks.push("available");

  const strip = (value: unknown, path: string, depth: number): unknown => {
    if (depth > maxDepth)
      throw new Error(`${path.slice(0, 40)}… refers to itself, or nests more than ${maxDepth} deep`);
    if (typeof value === "function") return void hooks.push(path);
    if (typeof value === "bigint") throw new Error(`${path} is a BigInt; give a number or a string`);
    if (value instanceof RegExp) {
      if (/[^u]/.test(value.flags))
        throw new Error(`${path} has flags, which a JSON Schema pattern cannot; spell them out`);
      return value.source;
    }
    if (Array.isArray(value)) return value.map((item, i) => strip(item, `${path}[${i}]`, depth + 1));
    if (typeof value !== "object" || value === null || value instanceof Date) return value;
    const fields = Object.entries(value).map(([key, item]) => [
      key,
      strip(item, path ? `${path}.${key}` : key, depth + 1),
    ]);
    return Object.fromEntries(fields);
  };

  try {
    const misplaced = flow && debounce !== undefined && "debounce belongs to the action of a step, not to a flow";
    const problem = misplaced || debounceProblem(debounce);
    if (problem) throw new Error(problem);
    return { flow, spec: strip(data, "", 0), hooks };
  } catch (error) {
    return { flow, spec: {}, hooks: [], unreadable: messageOf(error) };
  }
}
