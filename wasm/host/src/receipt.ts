// What the runtime reports. These mirror the Go types in flows/page.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Risk = "read" | "write" | "danger";

/** What is known of a step's mark on the page. */
export type Effect = "none" | "dispatched" | "verified" | "unknown";

export type ErrorCode =
  | "ACTION_NOT_FOUND"
  | "INVALID_DECLARATION"
  | "INVALID_PARAMS"
  | "ACTION_UNAVAILABLE"
  | "PERMISSION_DENIED"
  | "EXECUTION_FAILED"
  | "EXPECTATION_FAILED"
  | "NOT_SETTLED"
  | "INTERRUPTED"
  | "CANCELLED"
  | "STEP_FAILED"
  | "RESUME_STALE"
  | "RESUME_NOT_FOUND"
  | "LIMIT_EXCEEDED"
  | "RUNTIME_UNAVAILABLE";

/** What one execution or resume really did. */
export interface Receipt {
  ok: boolean;
  id: string;
  action: string;
  args?: Record<string, Json>;
  kind?: Risk;
  /** When it started, in Unix milliseconds. */
  at: number;
  ms: number;
  /** The effect of an action. A flow reports one for each step. */
  effect?: Effect;
  via?: string;
  callId?: string;
  /** The handle that this execution continued. */
  resumed?: string;
  approvals?: Approval[];
  flow?: FlowReport;
  changed: Changes;
  data?: Json;
  notes?: string[];
  error?: Failure;
}

export interface Approval {
  action: string;
  kind: Risk;
  answer: "approved" | "granted" | "refused" | "unanswered";
  ms?: number;
}

export interface FlowReport {
  completed: number;
  total: number;
  steps: StepReport[];
}

export interface StepReport {
  /** Starts at 1. */
  index: number;
  action: string;
  desc?: string;
  args?: Record<string, Json>;
  /** "running" appears only in progress reports. */
  status: "pending" | "running" | "done" | "skipped" | "failed";
  effect: Effect;
  ms?: number;
  settled?: false;
  note?: string;
  flow?: FlowReport;
}

/** A step of a running flow, as it starts and as it ends. */
export interface Progress extends Omit<StepReport, "flow"> {
  /** The id of the flow that the step belongs to. */
  flow: string;
  /** 0 in the flow that was called, and one more in each nested flow. */
  depth: number;
  total: number;
}

export interface Change {
  old?: Json;
  new?: Json;
}

export interface Changes {
  /** False when the page could not be compared, as after a reload. */
  observed: boolean;
  records: { added?: string[]; removed?: string[]; updated?: Record<string, Record<string, Change>> };
  state: Record<string, Change>;
  actions: { added?: string[]; removed?: string[] };
  page: { route?: Change; alerts?: string[]; fieldErrors?: FieldError[] };
  omitted?: number;
}

export interface FieldError {
  field: string;
  message: string;
}

export interface Problem {
  path: string;
  message: string;
}

export interface Failure {
  code: ErrorCode;
  /** The failed step's own code, under STEP_FAILED. */
  cause?: ErrorCode;
  step?: number;
  effect: "none" | "unknown";
  message: string;
  /** The part of the message that says what went wrong, which suits a person too. */
  reason?: string;
  problems?: Problem[];
  nearest?: string[];
  /** Set when the page has never declared the action. */
  undeclared?: boolean;
  /** Present when it is safe to continue. */
  resume?: { runId: string; from: number };
}
