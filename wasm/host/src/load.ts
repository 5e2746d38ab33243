import { Activity } from "./activity.ts";
import type { ModelContext } from "./adapters/webmcp.ts";
import type { Options, Stepwell } from "./api.ts";
import { engineUrl, fetchEngine } from "./engine.ts";
import type { Host, Shared } from "./host/host.ts";
import { type Link, newLink } from "./link.ts";
import { carrySession } from "./session.ts";

interface Loading {
  /** Gives the host, and starts it at once if need be. It rejects with why it could not, and tries again the next time. */
  host(): Promise<Host>;
  link?: Link;
}

let activity: Activity | undefined;

/** Starts the host once the page has loaded. */
export function load(given: Omit<Shared, "activity" | "session">, onLoaded: () => void): Loading {
  if (typeof document === "undefined") {
    return { host: () => Promise.reject(new Error("the runtime needs a browser page.")) };
  }
  activity ??= new Activity();
  const { options, page, signal } = given;
  const session = carrySession(options.app ?? "", signal);
  const link = newLink(options, page, session, activity.untrackedFetch);
  const shared = { ...given, options: link.options, activity, session };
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
  return { host, link };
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

/** Adds the assistant panel until the runtime is closed. A page without one never fetches that code. */
export async function addPanel(sw: Stepwell, { assistant }: Options, closed: AbortSignal): Promise<void> {
  if (!assistant) return;
  await import("./panel.ts").then(
    ({ addAssistant }) => {
      if (!closed.aborted)
        closed.addEventListener("abort", addAssistant(sw, assistant === true ? {} : assistant).dispose);
    },
    (error: unknown) => console.error(`Stepwell: the assistant could not be loaded (${error}).`),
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
