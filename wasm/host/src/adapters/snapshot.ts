// Components give their declarations anew at each render. A snapshot tells the
// renders that change something from those that only bring new closures.

type Fields = Record<string, unknown>;

/** Copies a value's data. Each function in the copy calls the one that is in its place in `newest()`. */
export function snapshot<T>(original: T, newest: () => T): T {
  const copy = (value: unknown, path: string[], around: unknown[]): unknown => {
    if (typeof value === "function") return (...args: unknown[]): unknown => callAt(newest(), path, args);
    if (!isData(value) || around.includes(value)) return value;
    const inside = [...around, value];
    if (Array.isArray(value)) return value.map((item, i) => copy(item, [...path, String(i)], inside));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, [...path, key], inside)]));
  };
  return copy(original, [], []) as T;
}

/** Reports whether a snapshot still stands for the value. */
export function matches(taken: unknown, value: unknown, depth = 0): boolean {
  if (Object.is(taken, value)) return true;
  if (typeof taken === "function") return typeof value === "function";
  if (taken instanceof RegExp) return value instanceof RegExp && String(taken) === String(value);
  if (!isData(taken) || !isData(value) || depth > deepestCompared) return false;
  if (Array.isArray(taken) !== Array.isArray(value) || !sameKeys(taken, value)) return false;
  for (const key in taken) if (!matches(taken[key], value[key], depth + 1)) return false;
  return true;
}

/** Anything deeper counts as changed, which ends the comparison of values that refer to themselves. */
const deepestCompared = 16;

export function sameKeys(a: object, b: object): boolean {
  let count = 0;
  for (const key in a) {
    if (!(key in b)) return false;
    count++;
  }
  for (const _ in b) count--;
  return count === 0;
}

function isData(value: unknown): value is Fields {
  return Array.isArray(value) || (!!value && Object.getPrototypeOf(value) === Object.prototype);
}

function callAt(root: unknown, path: string[], args: unknown[]): unknown {
  let [holder, found] = [root, root];
  for (const key of path) [holder, found] = [found, (found as Fields)[key]];
  return Reflect.apply(found as () => unknown, holder, args);
}
