// What describe() takes and gives. These mirror the Go types in flows/page.

import type { Json, Problem, Risk } from "./receipt.ts";

export interface Query {
  region?: string;
  /** Keeps the records that hold every word, in any case. */
  search?: string;
  /** The `next` of the description before. */
  cursor?: string;
  /** Bounds the state and records, in bytes of JSON. 16,000 by default. */
  budget?: number;
  /** Adds internal tools, each flow's step actions, and declaration problems. */
  developer?: boolean;
}

/** The page as a model may read it. */
export interface Description {
  route: string;
  title: string;
  actions: Tool[];
  regions?: { id: string; label?: string; coverage?: Coverage }[];
  state: Record<string, Json>;
  records: { id: string; label?: string; region?: string; fields?: Record<string, Json> }[];
  totalRecords: number;
  next?: string;
  problems?: Problem[];
}

export interface Tool {
  id: string;
  /** Such as "update_order_note (flow: 4 steps / write)". */
  label: string;
  desc: string;
  kind: Risk;
  inputSchema: { type: "object"; properties: Record<string, Record<string, Json>>; required: string[] };
  available: boolean;
  reason?: string;
  confirm?: boolean;
  internal?: boolean;
  region?: string;
  /** How many rows a row tool is declared for. */
  rows?: number;
  flow?: { steps: number; hosted?: boolean; actions?: string[]; unmatched?: Unmatched[] };
}

/** A step whose action is not declared at present. */
export interface Unmatched {
  index: number;
  action: string;
  /** The document has declared it before, so it will likely come back. */
  seen?: boolean;
  nearest?: string[];
}

/** Tells a model that it sees only part of a list. */
export interface Coverage {
  shown: number;
  total: number;
  filter?: string;
}
