// The language between the host and the engine. wasm/bridge has the Go side, and says what each part means.

import type { ApprovalRequest, Events } from "./api.ts";
import type { Args, Param, Primitive } from "./declaration.ts";
import type { Description, Query } from "./description.ts";
import type { Moment } from "./page.ts";
import type { FieldError, Json, Progress, Receipt } from "./receipt.ts";

export interface Message {
  now: number;
  sameTurn: boolean;
  changes: Changes | undefined;
  replyTo: number;
  /** The reply's value, or else an event. */
  body: unknown;
}

export type Event =
  | { type: "start"; setup: Setup }
  | { type: "execute"; ticket: string; call: Call }
  | { type: "cancel"; ticket: string }
  | { type: "describe"; ticket: string; query: Query }
  | { type: "failed"; id: number; text: string }
  | { type: "frame"; text: string }
  | { type: "closed"; code: number; text: string }
  | { type: "reset" | "tick" | "flush" | "online" | "leaving" | "opened" };

export interface Setup {
  app: string;
  sync: boolean;
  user?: string;
  session: Session;
  navigated: boolean;
}

/** The engine's own, which the host only keeps. */
export type Session = object;

export interface Call {
  action: string;
  args?: Json;
  unreadable?: string;
  callId?: string;
  via?: string;
  progress: boolean;
}

export interface Changes {
  declared?: Declared[];
  withdrawn?: string[];
  records?: { id: string; label?: string; region?: string; fields?: string; withdrawn?: boolean }[];
  state?: Record<string, string>;
  regions?: string[];
  checks?: string[];
  place?: { origin: string; route: string; title: string; focused: boolean };
}

export interface Declared {
  ids: string[];
  flow: boolean;
  spec: unknown;
  hooks: string[];
  unreadable?: string;
}

/** What each command comes with. */
export interface Commands {
  begin: undefined;
  look: undefined;
  probe: Aim;
  dispatch: Act;
  idle: undefined;
  busy: undefined;
  watch: undefined;
  read: Act;
  test: Hook;
  options: Hook;
  preview: Hook;
  result: Hook;
  match: { pattern: string; text: string };
  region: string;
  approve: ApprovalRequest;
  secrets: Prompt;
  token: undefined;
  lock: { name: string; wait?: boolean };
  write: Batch;
  load: Range;

  end: undefined;
  abort: number;
  timer: number;
  hold: string;
  unlock: string;
  save: Session;
  connect: string;
  send: object;
  disconnect: undefined;
  ready: undefined;
  finish: { tickets: string[] | null; receipt: Receipt; replayed?: boolean };
  resolve: { ticket: string; description: Description };
  step: { tickets: string[] | null; callId?: string; step: Progress };
  change: undefined;
  connection: Events["connection"];
  warn: string;
}

export type Command = { [Op in keyof Commands]: [op: Op, id: number, input: Commands[Op]] }[keyof Commands];

/** Carries out commands. What one returns, or resolves with, is the reply. */
export type Handlers<Ops extends keyof Commands = keyof Commands> = {
  [Op in Ops]: (input: Commands[Op], request: { readonly signal: AbortSignal }) => unknown;
};

export interface Aim {
  action: string;
  reach?: boolean;
  options?: boolean;
}

export interface Act {
  action: string;
  primitive?: Primitive;
  args?: Args;
  operationId: string;
  label?: string;
  handoff?: boolean;
}

export interface Hook {
  action?: string;
  path?: string;
  check?: string;
  input: unknown;
  since?: Moment;
}

export interface Prompt {
  action: string;
  desc: string;
  params: Param[];
}

export interface Entry {
  key: string;
  value?: Json;
  expires?: number;
}

export interface Batch {
  move?: { from: string; to: string }[];
  clear?: string[];
  delete?: string[];
  put?: Entry[];
}

export interface Range {
  keys?: string[];
  prefix?: string;
  keysOnly?: boolean;
}

export interface Sight {
  alerts?: string[];
  fieldErrors?: FieldError[];
  secrets?: string[];
  disturbed?: boolean;
}

export interface Target {
  reason?: string;
  unavailable?: boolean;
  outOfRegion?: boolean;
  missing?: boolean;
  hidden?: boolean;
  disabled?: boolean;
  coveredBy?: string;
  moving?: boolean;
  record?: string;
  primitive?: Primitive;
  secret?: boolean;
  options?: string[];
}

export interface Outcome {
  data?: Json;
  unreadable?: string;
  refused?: string;
}

export interface Reading {
  gone?: boolean;
  value?: string;
  chosen?: string[][];
}
