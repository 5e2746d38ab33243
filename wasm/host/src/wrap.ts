// Wraps a window's own functions without changing what they do.

export type View = Window & typeof globalThis;

/** Calls `before` ahead of each call of a method. */
export function around<T, K extends keyof T>(
  owner: T,
  name: K,
  before: (self: T, args: T[K] extends (...args: infer A) => unknown ? A : never) => void,
): void {
  const original = owner[name] as (...args: unknown[]) => unknown;
  owner[name] = function (this: T, ...args: never): unknown {
    before(this, args);
    return original.apply(this, args);
  } as T[K];
}

/** An error goes to the window of the outermost function, so a frame's would reach the page's `onerror`. */
export function reportingTo<A extends unknown[]>(view: View, callback: (...args: A) => void): (...args: A) => void {
  if (view === window) return callback;
  return (...args): void => {
    try {
      callback(...args);
    } catch (error) {
      view.reportError(error);
    }
  };
}
