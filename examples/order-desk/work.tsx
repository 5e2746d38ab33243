import type { ReactNode } from "react";
import { useCheck, useFlow, usePageState } from "stepwell/react";
import { desk, type Order, useDesk } from "./desk.ts";
import { Editor } from "./editor.tsx";
import { Orders } from "./orders.tsx";

/** The list and the editor. It outlives the editor, so the flow and the checks belong here. */
export function Work(): ReactNode {
  const [orders, filter, locked] = [useDesk("orders"), useDesk("filter"), useDesk("locked")];
  const [editingId, savedId] = [useDesk("editingId"), useDesk("savedId")];
  const find = (id: string | null): Order | undefined => orders.find((order) => order.id === id);

  useFlow({
    id: "update_order_note",
    desc: "Change one order's note",
    kind: "write",
    params: [
      { name: "orderId", label: "Order", options: () => orders.map((order) => order.id) },
      { name: "note", label: "New note", minLength: 1, maxLength: 500 },
    ],
    preview: ({ orderId }) => ({ Customer: find(orderId)?.customer }),
    steps: [
      { action: "filter_all", desc: "Show all orders" },
      { action: "open_order@{{orderId}}", desc: "Open the order" },
      { action: "note_input", args: { text: "{{note}}" }, desc: "Type the note" },
      { action: "save_note", desc: "Save the note", idempotent: true },
    ],
  });
  usePageState("filter", filter);
  usePageState("editing", editingId);
  usePageState("savingLocked", locked);
  useCheck("editor_closed", () => editingId === null);
  useCheck("note_saved", () => editingId === null && find(savedId)?.note === desk().draft.trim());

  return (
    <div className="work">
      <Orders />
      {editingId && <Editor orderId={editingId} />}
    </div>
  );
}
