import type { Receipt } from "./receipt.ts";

/** The receipt for a call that no engine is there to answer. `since` is when one took it, if one did. */
export function unanswered(action: string, reason: string, since?: number): Receipt {
  const advice = "before it finished. Look at the page before calling it again.";
  return {
    ok: false,
    id: `rcpt_${Math.random().toString(36).slice(2)}`,
    action,
    at: since ?? Date.now(),
    ms: since ? Date.now() - since : 0,
    changed: { observed: false, records: {}, state: {}, actions: {}, page: {} },
    error: since
      ? {
          code: "INTERRUPTED",
          effect: "unknown",
          message: `${action} may or may not have taken effect: ${reason} ${advice}`,
        }
      : { code: "RUNTIME_UNAVAILABLE", effect: "none", message: `${action} did not run: ${reason}` },
  };
}
