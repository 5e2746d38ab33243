import type { Receipt } from "../receipt.ts";

/** Answers a call that an engine took, and that no engine is left to report on. */
export function interrupted(action: string, at: number, reason: string): Receipt {
  const message = `${action} may or may not have taken effect: ${reason} before it finished. Look at the page before calling it again.`;
  return {
    ok: false,
    id: `rcpt_${Math.random().toString(36).slice(2)}`,
    action,
    at,
    ms: Date.now() - at,
    changed: { observed: false, records: {}, state: {}, actions: {}, page: {} },
    error: { code: "INTERRUPTED", effect: "unknown", message },
  };
}
