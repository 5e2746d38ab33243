// The order desk's own state. It knows nothing of Stepwell.

import { useSyncExternalStore } from "react";

export const filters = ["All", "Open", "Shipped"] as const;
export type Filter = (typeof filters)[number];

export interface Order {
  id: string;
  customer: string;
  total: number;
  status: Exclude<Filter, "All">;
  note: string;
}

export interface Desk {
  orders: Order[];
  filter: Filter;
  editingId: string | null;
  /** The order that was saved since the editor last opened. */
  savedId: string | null;
  draft: string;
  saving: boolean;
  locked: boolean;
}

const start: Desk = {
  orders: [
    { id: "SO-1001", customer: "Harbour Books", total: 412.5, status: "Open", note: "Call before delivery" },
    { id: "SO-1002", customer: "Juniper Café", total: 1280, status: "Shipped", note: "" },
    { id: "SO-1003", customer: "Northside Cycles", total: 96.2, status: "Open", note: "" },
    { id: "SO-1004", customer: "Oak & Ember", total: 2340, status: "Shipped", note: "Invoice sent twice" },
    { id: "SO-1005", customer: "Paper Lantern Studio", total: 758.9, status: "Open", note: "Gift wrap" },
    { id: "SO-1006", customer: "Quarry Street Clinic", total: 189, status: "Open", note: "" },
  ],
  filter: "Open",
  editingId: null,
  savedId: null,
  draft: "",
  saving: false,
  locked: false,
};

/** How long the pretend backend takes to save. Open the page with ?save=0 for an instant one. */
const saveMs = Number(new URLSearchParams(location.search).get("save") ?? 250);

let state: Desk = { ...start, ...JSON.parse(sessionStorage.getItem("desk") ?? "{}"), saving: false };
addEventListener("pagehide", () => sessionStorage.setItem("desk", JSON.stringify(state)));

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const desk = (): Desk => state;
export const useDesk = <K extends keyof Desk>(key: K): Desk[K] => useSyncExternalStore(subscribe, () => state[key]);

export function change(patch: Partial<Desk>): void {
  state = { ...state, ...patch };
  for (const listener of listeners) listener();
}

export function open(order: Order): void {
  change({ editingId: order.id, savedId: null, draft: order.note });
}

export async function save(): Promise<void> {
  const { editingId, draft } = state;
  change({ saving: true });
  if (saveMs) await new Promise((saved) => setTimeout(saved, saveMs));
  const orders = state.orders.map((order) => (order.id === editingId ? { ...order, note: draft.trim() } : order));
  change({ orders, editingId: null, savedId: editingId, saving: false });
}
