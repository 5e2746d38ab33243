// Says which timers a step waits for.

import type { Options } from "../api.ts";
import type { Act } from "../bridge.ts";
import type { Primitive } from "../declaration.ts";
import type { Page } from "../page.ts";

/** In milliseconds. It stays under a second, which is the timer of clocks, and Sentry's for each key. */
const defaultDebounce = 900;
const setValues: (Primitive | undefined)[] = ["type", "select", "check"];

export function debounceProblem(ms: number | undefined): string | undefined {
  if (ms === undefined || (Number.isFinite(ms) && ms >= 0)) return undefined;
  return "debounce must be a number of milliseconds, 0 or more";
}

/** Gives the function that finds the longest timer for a dispatch to wait for. */
export function debounceFinder({ debounce }: Options, page: Page): (act: Act) => number {
  const problem = debounceProblem(debounce);
  if (problem) console.error(`Stepwell: the option ${problem}.`);
  const usual = problem ? defaultDebounce : (debounce ?? defaultDebounce);
  return ({ action, primitive, handoff }) =>
    handoff ? 0 : (page.actions.get(action)?.debounce ?? (setValues.includes(primitive) ? usual : 0));
}
