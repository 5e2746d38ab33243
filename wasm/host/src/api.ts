import type { Action, Args, Awaitable, Check, Flow, Live, PageRecord, Region, Registration } from "./declaration.ts";
import type { Description, Query } from "./description.ts";
import type { PanelOptions } from "./panel/options.ts";
import type { Json, Progress, Receipt, Risk } from "./receipt.ts";
import type { Words } from "./ui/words.ts";

export interface Options {
  /** The server's URL. Without it everything but sync and chat still works. */
  server?: string;
  app?: string;
  /** Gives a page token from the app's backend. It is asked again when the token expires. */
  token?: () => Awaitable<string>;
  /** Without a server: who is signed in, so that nobody resumes another's flow. */
  user?: string;
  /** Replaces the built-in dialog. "always" allows the tool for the tab's life, where `canRemember`. */
  approve?: (request: ApprovalRequest, context: { signal: AbortSignal }) => Awaitable<boolean | "always">;
  /** False stops marking the element of each step. A handoff is still marked. */
  highlight?: boolean;
  /** The longest timer that type, select and check wait for, in milliseconds: 900 by default, and 0 for none. */
  debounce?: number;
  /** Replaces the wording of the built-in dialogs. */
  words?: Partial<Words>;
  /** False keeps the tools from the browser's own agent, where the browser has WebMCP. */
  webmcp?: boolean;
  /** Adds the assistant panel, once the page has loaded. */
  assistant?: boolean | PanelOptions;
}

export interface Labelled {
  label: string;
  value: string;
}

export interface ApprovalRequest {
  action: string;
  desc: string;
  kind: Risk;
  args: Record<string, Json>;
  /** The arguments under their params' labels. */
  values: Labelled[];
  preview?: Labelled[];
  steps?: { action: string; desc?: string; args?: Record<string, Json>; kind: Risk; depth: number; done?: boolean }[];
  /** The flow that is already running, when one of its steps asks. */
  within?: string;
  resuming?: boolean;
  via?: string;
  canRemember: boolean;
}

export interface CallOptions {
  /** A repeat with the same id joins the running call, or gets its stored receipt. */
  callId?: string;
  signal?: AbortSignal;
  onStep?: (step: Progress) => void;
  /** Names an outside caller that you pass the call on for. It may not give secrets. */
  via?: string;
}

export interface Events {
  receipt: Receipt;
  /** The tools have changed. */
  change: undefined;
  connection: { connected: boolean; reason?: string };
  /** Progress of a flow that the server called, that came from the last page, or that has `onStep`. */
  step: Progress & { callId?: string };
}

/** Nothing here throws or rejects: mistakes come back in receipts and in the developer console. */
export interface Stepwell {
  action<A = Args>(action: Action<A>): Registration<Action<A>>;
  flow<A = Args>(flow: Flow<A>): Registration<Flow<A>>;
  record(record: PageRecord): Registration<PageRecord>;
  region(region: Region): Registration<Region>;
  state(key: string, read: Live<unknown>): Registration<{ read: Live<unknown> }>;
  check(name: string, check: Check): Registration<{ check: Check }>;

  execute(id: string, args?: Args, options?: CallOptions): Promise<Receipt>;
  resume(runId: string, options?: CallOptions): Promise<Receipt>;
  describe(query?: Query): Promise<Description>;

  /** Returns the function that stops listening. */
  on<K extends keyof Events>(event: K, listener: (value: Events[K]) => void): () => void;
  /** For sign-out or a change of tenant, in every tab: cancels work, drops grants and handles, asks for a token again. */
  reset(): Promise<void>;
  /** Stops the runtime and releases its socket and listeners. */
  close(): void;
  /** Resolves with whether the engine has loaded. Nothing has to wait for it. */
  readonly ready: Promise<boolean>;
}
