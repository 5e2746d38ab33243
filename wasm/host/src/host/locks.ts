import type { Handlers } from "../bridge.ts";

/** Web Locks, which the browser releases when a document dies. */
export function lockHandlers(life: AbortSignal): Handlers<"lock" | "hold" | "unlock"> {
  /** Ends each claim, whether or not it has been granted yet. */
  const claims = new Map<string, () => void>();
  const unlock = (name: string): void => {
    claims.get(name)?.();
    claims.delete(name);
  };
  life.addEventListener("abort", () => {
    for (const name of claims.keys()) unlock(name);
  });

  const claim = (name: string, options: LockOptions, answer?: (held: boolean) => void): void => {
    const ended = new Promise<void>((end) => claims.set(name, end));
    const hold = (lock: Lock | null): Promise<void> => {
      answer?.(!!lock);
      return ended;
    };
    // Browsers offer locks only to HTTPS and localhost pages. Where storage is denied, so are locks, and tabs share nothing to guard.
    if (navigator.locks) navigator.locks.request(`stepwell:${name}`, options, hold).catch(() => answer?.(true));
    else answer?.(true);
  };

  return {
    async lock({ name, wait }, { signal }) {
      signal.addEventListener("abort", () => unlock(name));
      const held = await new Promise<boolean>((answer) =>
        claim(name, wait ? { signal } : { ifAvailable: true }, answer),
      );
      if (!held) unlock(name);
      return held;
    },
    hold: (name) => claim(name, {}),
    unlock,
  };
}
