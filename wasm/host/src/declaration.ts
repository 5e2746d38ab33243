// What an app declares.

import type { Coverage } from "./description.ts";
import type { Risk } from "./receipt.ts";

// biome-ignore lint/suspicious/noExplicitAny: the engine checks arguments against the params; name a type for more
export type Args = Record<string, any>;

/** A value, or a function that is asked for it each time. */
export type Live<T> = T | (() => T);
export type Awaitable<T> = T | PromiseLike<T>;

/** An element, a ref that holds one, or a function that finds either. */
export type ElementSource = Live<Element | { readonly current: Element | null } | null | undefined>;

export type Primitive = "click" | "type" | "select" | "check" | "press" | "hover" | "scroll" | "navigate";

export interface Param {
  name: string;
  label?: string;
  /** "string" by default. */
  type?: "string" | "number" | "integer" | "boolean" | "array";
  optional?: boolean;
  /** The allowed values. A function that throws or gives none allows nothing. */
  options?: readonly Option[] | (() => Awaitable<readonly Option[]>);
  min?: number;
  max?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string | RegExp;
  format?: "date";
  /** Gives true, or the reason why the value is wrong. */
  validate?(value: Args[string]): Awaitable<boolean | string>;
  /** Asked of the person in the page, and never stored, sent or shown to a model. */
  secret?: boolean;
}

export type Option = string | number | boolean;

/** Gets the step's own arguments, and the params of the flow around it. A string is a reason, never a yes. */
export type Check<A = Args> = (call: { args: A; params: Args }) => unknown;

/** A claim about business state. Each function may be the name of a `check` instead. */
export interface Expect<A = Args> {
  desc?: string;
  check: Check<A> | string;
  /** Ends the wait early by giving a reason. */
  failWhen?: Check<A> | string;
  /** In milliseconds; 2,000 by default. */
  timeout?: number;
}

interface Operation<A> {
  /** A name, or name@RECORD for one row of a list. */
  id: string;
  desc?: string;
  /** "write" by default. A flow is at least as risky as its steps. */
  kind?: Risk;
  params?: readonly Param[];
  /** True, false, or the reason why it cannot run. */
  available?: Live<boolean | string>;
  element?: ElementSource;
  /** Which record the control is showing. */
  record?: Live<string | number | null | undefined>;
  region?: string;
  expect?: Expect<A>;
  /** Asks the person every time. */
  confirm?: boolean;
  /** Makes it usable only as a step. */
  internal?: boolean;
  /** False keeps arguments, data and changed values out of the stored receipt. */
  retain?: boolean;
  /** Bounds each of its waits, in milliseconds. */
  timeout?: number;
  /** Labelled values for the approval dialog. If it throws, nothing runs. */
  preview?(args: A): Awaitable<Record<string, unknown> | readonly { label: string; value: unknown }[]>;
  /** Read after `expect`; becomes the receipt's data. */
  result?(args: A): unknown;
}

export interface Action<A = Args> extends Operation<A> {
  /** Does the work, in place of a primitive. `operationId` stays the same across resumes and reloads. */
  run?(args: A, context: { signal: AbortSignal; operationId: string }): unknown;
  /** What to do to the element. By default, what suits it. */
  primitive?: Primitive;
  /** Stays in the field after typing, for one that closes when it is left. By default only a field with suggestions does. */
  keepFocus?: boolean;
  /** The longest timer that its step waits for, in milliseconds. By default only type, select and check wait. */
  debounce?: number;
  /** Marks the element as a field whose value never leaves the page. */
  secret?: boolean;
  /** Leaves the doing to the person; `expect` confirms it. */
  handoff?: boolean;
}

export interface Flow<A = Args> extends Operation<A> {
  steps: readonly Step[];
}

export interface Step {
  /** The id of an action or flow. It and `args` may hold {{slots}}. */
  action: string;
  args?: Args;
  desc?: string;
  expect?: Expect;
  /** Skips the step when its action is absent or unavailable. */
  optional?: boolean;
  /** Repeating the step is harmless, so it may be resumed when its effect is unknown. */
  idempotent?: boolean;
  /** The step loads another document, where the flow goes on. */
  navigates?: boolean;
  handoff?: boolean;
  timeout?: number;
}

/** A business object that a model may read. */
export interface PageRecord {
  id: string | number;
  label?: string;
  region?: string;
  /** A function is read around every call, so give plain values for long lists. */
  fields?: Live<object>;
}

/** A part of the page that scopes the actions and records which name it. */
export interface Region {
  id: string;
  label?: string;
  element?: ElementSource;
  coverage?: Live<Coverage | undefined>;
}

export interface Registration<T> {
  update(patch: Partial<T>): void;
  dispose(): void;
}
