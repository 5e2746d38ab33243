import { Activity } from "./activity.ts";
import type { ModelContext } from "./adapters/webmcp.ts";
import type { Stepwell } from "./api.ts";
import { engineUrl, fetchEngine } from "./engine.ts";
import type { Host, Shared } from "./host/host.ts";
import { carrySession } from "./session.ts";

let activity: Activity | undefined;

/**
 * Starts the host once the page has loaded. The function that it returns gives the host, and starts it at once
 * if need be. That rejects with why it could not, and tries again the next time.
 */
export function load(given: Omit<Shared, "activity" | "session">, onLoaded: () => void): () => Promise<Host> {
  if (typeof document === "undefined") return () => Promise.reject(new Error("the runtime needs a browser page."));
  activity ??= new Activity();
  const { options, signal } = given;
  const shared = { ...given, activity, session: carrySession(options.app ?? "", signal) };
  let loading: Promise<Host> | undefined;
  const host = (): Promise<Host> => {
    loading ??= Promise.all([import("./host/host.ts"), fetchEngine()]).then(
      ([{ Host }, module]) => {
        onLoaded();
        return new Host(module, shared);
      },
      (error: unknown) => {
        loading = undefined;
        console.error(`Stepwell: ${explain(error)}`);
        throw new Error(explain(error));
      },
    );
    return loading;
  };
  const start = (): void => void host().catch(() => {}); // it has been reported
  if (document.readyState === "complete") setTimeout(start);
  for (const type of ["load", "online"]) addEventListener(type, start, { signal });
  return host;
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
