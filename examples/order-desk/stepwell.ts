import { useLayoutEffect, useRef } from "react";
import { createStepwell, type Registration } from "stepwell";
import { desk } from "./desk.ts";

export const sw = createStepwell({
  server: new URL("..", location.href).href,
  app: "demo",
  token: async () => (await (await fetch("token", { method: "POST" })).json()).token,
});

// For trying things in the developer console.
Object.assign(globalThis, { sw });

sw.flow({
  id: "update_order_note",
  desc: "Change one order's note",
  kind: "write",
  params: [
    { name: "orderId", label: "Order", options: () => desk().orders.map((order) => order.id) },
    { name: "note", label: "New note", minLength: 1, maxLength: 500 },
  ],
  preview: ({ orderId }) => ({ Customer: desk().orders.find((order) => order.id === orderId)?.customer }),
  steps: [
    { action: "filter_all", desc: "Show all orders" },
    { action: "open_order@{{orderId}}", desc: "Open the order" },
    { action: "note_input", args: { text: "{{note}}" }, desc: "Type the note" },
    { action: "save_note", desc: "Save the note", idempotent: true },
  ],
});

sw.state("filter", () => desk().filter);
sw.state("editing", () => desk().editingId);
sw.state("savingLocked", () => desk().locked);
sw.check("editor_closed", () => desk().editingId === null);

/** Keeps a declaration in the page for as long as its component is. */
export function useDeclared<T>(declare: (value: T) => Registration<T>, value: NoInfer<T>): void {
  const registration = useRef<Registration<T>>(undefined);
  useLayoutEffect(() => {
    if (registration.current) registration.current.update(value);
    else registration.current = declare(value);
  });
  useLayoutEffect(
    () => () => {
      registration.current?.dispose();
      registration.current = undefined;
    },
    [],
  );
}
