import type { Handlers } from "../bridge.ts";

/** Web Locks, which the browser releases when a document dies. */
export function lockHandlers(life: AbortSignal): Handlers<"lock" | "unlock"> {
  const held = new Map<string, () => void>();
  life.addEventListener("abort", () => {
    for (const release of held.values()) release();
  });

  return {
    lock({ name, wait }, { signal }) {
      // Browsers offer locks only to HTTPS and localhost pages.
      if (!navigator.locks) return true;
      return new Promise<boolean>((answer) => {
        const hold = (lock: Lock | null): Promise<void> | undefined => {
          answer(!!lock);
          if (lock && !signal.aborted && !life.aborted) return new Promise((release) => held.set(name, release));
          return undefined;
        };
        // Where storage is denied, so are locks, and tabs share nothing to guard.
        navigator.locks
          .request(`stepwell:${name}`, wait ? { signal } : { ifAvailable: true }, hold)
          .catch(() => answer(true));
      });
    },
    unlock(name) {
      held.get(name)?.();
      held.delete(name);
    },
  };
}
