// Offers the page's tools to the browser's own agent. The browser validates
// nothing and drops what a tool throws, so every call goes through `execute`
// and is answered with its receipt.

import type { Stepwell } from "../api.ts";
import type { Args } from "../declaration.ts";
import type { Tool } from "../description.ts";
import { ownTimer } from "../timer.ts";

interface Listing {
  name: string;
  description: string;
  inputSchema: object;
  annotations: { readOnlyHint: boolean; consequentialHint: boolean; untrustedContentHint: boolean };
}

type Execute = (input: Args, call?: { signal?: AbortSignal }) => Promise<unknown>;

/** The part of `document.modelContext` that is used. Aborting the signal unregisters the tool. */
export interface ModelContext {
  registerTool(tool: Listing & { execute: Execute }, options: { signal: AbortSignal }): Promise<void>;
}

/** Gathers a burst of receipts into one look at the page. */
const refreshDelayMs = 100;

const describePage: Listing = {
  name: "describe_page",
  description: "Read the page as it is now: its state, its records, and which tools are available or why not.",
  inputSchema: {
    type: "object",
    properties: {
      search: { type: "string", description: "Keeps the records that hold every word" },
      region: { type: "string", description: "Keeps one region" },
      cursor: { type: "string", description: "The `next` of the answer before" },
    },
  },
  annotations: { readOnlyHint: true, consequentialHint: false, untrustedContentHint: true },
};

/** Keeps the browser's list equal to the page's until `closed` aborts. */
export function mirror(sw: Stepwell, context: ModelContext, closed: AbortSignal): void {
  const offered = new Map<string, { text: string; offer: AbortController }>();
  let timer: ReturnType<typeof setTimeout> | undefined;

  const call =
    (name: string): Execute =>
    async (input, { signal } = {}) => {
      const receipt = await sw.execute(name, input, { via: "webmcp", signal });
      await refresh(); // the caller looks for resume_flow as soon as it has the receipt
      return receipt;
    };
  const describe: Execute = async ({ search, region, cursor } = {}) => {
    await refresh();
    return sw.describe({ search, region, cursor });
  };

  async function refresh(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    const tools = closed.aborted ? [] : (await sw.describe({ budget: 1 })).actions.map(listingOf);
    const wanted = new Map((closed.aborted ? [] : [describePage, ...tools]).map((tool) => [tool.name, tool]));
    for (const [name, { text, offer }] of offered) {
      if (text === JSON.stringify(wanted.get(name))) continue;
      offer.abort();
      offered.delete(name);
    }
    await Promise.all([...wanted.values()].filter(({ name }) => !offered.has(name)).map(register));
  }

  async function register(listing: Listing): Promise<void> {
    const offer = new AbortController();
    offered.set(listing.name, { text: JSON.stringify(listing), offer });
    const execute = listing === describePage ? describe : call(listing.name);
    try {
      await context.registerTool({ ...listing, execute }, { signal: offer.signal });
    } catch (error) {
      if (!offer.signal.aborted) console.error(`Stepwell: WebMCP refused the tool "${listing.name}": ${error}`);
    }
  }

  sw.on("change", refresh);
  sw.on("receipt", () => {
    timer ??= ownTimer(refresh, refreshDelayMs);
  });
  closed.addEventListener("abort", refresh);
  void refresh();
}

/** Leaves availability out: it changes with no event to follow, and a call's receipt gives the reason. */
function listingOf({ id, label, desc, kind, confirm, inputSchema }: Tool): Listing {
  return {
    name: id,
    description: desc ? `${desc}\n${label}` : label,
    inputSchema,
    annotations: {
      readOnlyHint: kind === "read",
      consequentialHint: kind === "danger" || !!confirm,
      untrustedContentHint: true, // receipts quote the page's records
    },
  };
}
