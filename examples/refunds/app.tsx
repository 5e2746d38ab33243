import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes } from "react-router";
import { StepwellProvider, useAction, useFlow } from "stepwell/react";
import { createStepwell } from "/stepwell.js";
import { amountOf, orderQuery, queries, reasons } from "./api.ts";
import { OrderPage } from "./order.tsx";
import { OrderList } from "./orders.tsx";

const sw = createStepwell();

// Try in the developer console: await sw.execute("refund_order", { orderId: "SO-43217", reason: "Damaged" })
Object.assign(globalThis, { sw });

function App(): ReactNode {
  const home = useAction({ id: "show_orders", desc: "Go to the list of orders", kind: "read" });

  useFlow<{ orderId: string }>({
    id: "refund_order",
    desc: "Refund one order in full",
    params: [
      // There are too many orders for `options`, so the server is asked about this one.
      { name: "orderId", label: "Order", pattern: /^SO-\d{5}$/, validate: isRefundable },
      { name: "reason", label: "Reason", options: reasons },
    ],
    async preview({ orderId }) {
      const order = await queries.ensureQueryData(orderQuery(orderId));
      return { Customer: order.customer, Amount: amountOf(order) };
    },
    // The last step is declared only on an order's page, so the flow states the risk itself.
    kind: "danger",
    steps: [
      { action: "show_orders" },
      { action: "search_orders", args: { text: "{{orderId}}" }, desc: "Search for the order" },
      { action: "open_order@{{orderId}}", desc: "Open it" },
      { action: "refund_reason", args: { value: "{{reason}}" }, desc: "Choose the reason" },
      { action: "confirm_refund", desc: "Send the refund" },
    ],
    result: ({ orderId }) => queries.getQueryData(orderQuery(orderId).queryKey),
  });

  return (
    <>
      <h1>
        <Link ref={home} to="/">
          Orders
        </Link>
      </h1>
      <Routes>
        <Route index element={<OrderList />} />
        <Route path="orders/:id" element={<OrderPage />} />
      </Routes>
    </>
  );
}

async function isRefundable(id: string): Promise<true | string> {
  const { status } = await queries.fetchQuery(orderQuery(id));
  return status !== "refunded" || "it has already been refunded";
}

createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <StepwellProvider stepwell={sw}>
      <QueryClientProvider client={queries}>
        <BrowserRouter>
          <App />
        </BrowserRouter>
      </QueryClientProvider>
    </StepwellProvider>
  </StrictMode>,
);
