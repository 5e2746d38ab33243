// Turns what an app's functions give into what the engine can read.

import type { Outcome } from "../bridge.ts";
import type { Awaitable, Live } from "../declaration.ts";

export function current<T>(value: Live<T>): T {
  return typeof value === "function" ? (value as () => T)() : value;
}

/** Maps a value that may be a promise, without making one of it if it is not. */
export function then<T, U>(value: Awaitable<T>, map: (value: T) => U): U | Promise<U> {
  const thenable = typeof (value as PromiseLike<T> | null)?.then === "function";
  return thenable ? Promise.resolve(value).then(map) : map(value as T);
}

/** Leaves an empty list out of a reply, as an empty reply needs no decoding. */
export function some<T>(list: T[]): T[] | undefined {
  return list.length ? list : undefined;
}

export function outcomeOf(value: unknown): Outcome {
  try {
    return value === undefined ? {} : { data: JSON.parse(JSON.stringify(value)) };
  } catch (error) {
    return { unreadable: messageOf(error).split("\n")[0] };
  }
}

export function messageOf(thrown: unknown): string {
  try {
    const message = (thrown as Error | null)?.message;
    return String(message || (typeof thrown === "object" ? JSON.stringify(thrown) : thrown)) || "no reason given";
  } catch {
    return "something that cannot be shown";
  }
}
