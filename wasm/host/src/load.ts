import { Activity } from "./activity.ts";
import type { ModelContext } from "./adapters/webmcp.ts";
import type { Stepwell } from "./api.ts";
import { engineUrl, fetchEngine } from "./engine.ts";
import type { Host, Shared } from "./host/host.ts";
import { carrySession } from "./session.ts";

let activity: Activity | undefined;

/** Starts the host once the page has loaded, or when `hurry` is called. `loading` rejects with why it could not. */
export function load(given: Omit<Shared, "activity" | "session">): { loading: Promise<Host>; hurry: () => void } {
  let hurry = (): void => {};
  if (typeof document === "undefined") {
    const loading = Promise.reject(new Error("the runtime needs a browser page."));
    loading.catch(() => {}); // rendering on a server is no fault
    return { loading, hurry };
  }
  activity ??= new Activity();
  const shared = { ...given, activity, session: carrySession(given.options.app ?? "", given.signal) };
  const loading = new Promise<void>((start) => {
    hurry = start;
    if (document.readyState === "complete") setTimeout(hurry);
    else addEventListener("load", () => start(), { signal: given.signal });
  })
    .then(() => Promise.all([import("./host/host.ts"), fetchEngine()]))
    .then(
      ([{ Host }, module]) => new Host(module, shared),
      (error: unknown) => Promise.reject(new Error(explain(error))),
    );
  loading.catch((error: Error) => console.error(`Stepwell: ${error.message}`));
  return { loading, hurry };
}

/** Mirrors the tools into WebMCP. A browser without it never fetches that code. */
export async function offerToBrowser(sw: Stepwell, closed: AbortSignal): Promise<void> {
  const { modelContext } = document as { modelContext?: ModelContext };
  if (!modelContext) return;
  await import("./adapters/webmcp.ts").then(
    ({ mirror }) => mirror(sw, modelContext, closed),
    (error: unknown) => console.error(`Stepwell: WebMCP support could not be loaded (${error}).`),
  );
}

function explain(error: unknown): string {
  // Browsers word a refusal differently, but each names the policy or eval.
  if (/content security|csp|unsafe-eval/i.test(String(error))) {
    return "the page's Content-Security-Policy blocks WebAssembly. Add 'wasm-unsafe-eval' to script-src.";
  }
  const { origin } = engineUrl();
  return `the runtime could not be loaded (${error}). Check that ${origin} is reachable, and allowed by script-src and connect-src.`;
}
