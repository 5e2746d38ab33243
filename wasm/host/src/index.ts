// The loader: all that a page fetches up front. It takes declarations at once,
// and brings in the host and the engine after the page has loaded, or at the first call.

import type { CallOptions, Events, Options, Stepwell } from "./api.ts";
import type { Call } from "./bridge.ts";
import type { Args } from "./declaration.ts";
import type { Host } from "./host/host.ts";
import { linkKey } from "./link.ts";
import { addPanel, load, offerToBrowser } from "./load.ts";
import { type Declared, Page } from "./page.ts";
import type { Receipt } from "./receipt.ts";
import { unanswered } from "./unanswered.ts";

export type * from "./api.ts";
export type * from "./declaration.ts";
export type * from "./description.ts";
export type * from "./panel/options.ts";
export type * from "./receipt.ts";
export type { Words } from "./ui/words.ts";

/** Creates the runtime for a page. Where there is no document, as in server rendering, it does nothing. */
export function createStepwell(options: Options = {}): Stepwell {
  const page = new Page();
  const listeners = new EventTarget();
  const closing = new AbortController();
  const emit = <K extends keyof Events>(type: K, detail: Events[K]): boolean =>
    listeners.dispatchEvent(new CustomEvent(type, { detail }));

  const { host: loadHost, link } = load({ options, page, emit, unanswered, signal: closing.signal }, () => {
    if (options.webmcp !== false) void offerToBrowser(sw, closing.signal);
    void addPanel(sw, options, closing.signal);
  });
  const withHost = <T>(use: (host: Host) => Promise<T>, otherwise: (reason: string) => T): Promise<T> =>
    loadHost()
      .then(use)
      .catch((error: Error) => otherwise(error.message));

  const execute = (id: string, args?: Args, callOptions?: CallOptions): Promise<Receipt> => {
    const call = callOf(id, args, callOptions ?? {});
    return withHost(
      (host) => host.execute(call, callOptions ?? {}),
      (reason) => unanswered(call.action, reason),
    );
  };

  const sw: Stepwell = {
    action: (action) => page.actions.add({ ...action, isFlow: false } as Declared) as never,
    flow: (flow) => page.actions.add({ ...flow, isFlow: true } as Declared) as never,
    record: (record) => page.records.add({ ...record }),
    region: (region) => page.regions.add({ ...region }),
    state: (id, read) => page.state.add({ id, read }),
    check: (id, check) => page.checks.add({ id, check }),
    execute,
    resume: (runId, callOptions) => execute("resume_flow", { runId }, callOptions),
    describe: (query) =>
      withHost(
        (host) => host.describe(query ?? {}),
        (message) => ({
          route: "",
          title: "",
          actions: [],
          state: {},
          records: [],
          totalRecords: 0,
          problems: [{ path: "", message }],
        }),
      ),
    on(type, listener) {
      const hear = (event: Event): void => listener((event as CustomEvent).detail);
      listeners.addEventListener(type, hear);
      return () => listeners.removeEventListener(type, hear);
    },
    reset: () =>
      withHost(
        async (host) => host.reset(),
        () => {},
      ),
    close: () => closing.abort(),
    get ready() {
      return withHost(
        (host) => host.ready,
        () => false,
      );
    },
  };
  return Object.assign(sw, { [linkKey]: link });
}

/** Copies the arguments now: the caller may change them while the call waits its turn. */
function callOf(id: string, args: Args | undefined, { callId, via, onStep }: CallOptions): Call {
  const call: Call = { action: String(id), callId: callId?.toString(), via: via?.toString(), progress: !!onStep };
  try {
    return { ...call, args: JSON.parse(JSON.stringify(args ?? {})) };
  } catch (error) {
    return { ...call, unreadable: String(error) };
  }
}
