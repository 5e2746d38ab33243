import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "react-router";
import { useAction, useRecord, useRegion } from "stepwell/react";
import { amountOf, type Order, ordersQuery } from "./api.ts";

export function OrderList(): ReactNode {
  const [typed, setTyped] = useState("");
  const [{ search, page }, setView] = useState({ search: "", page: 0 });
  const { data, isPlaceholderData } = useQuery(ordersQuery(search, page));

  useEffect(() => {
    const apply = (): void => setView((view) => (view.search === typed ? view : { search: typed, page: 0 }));
    const debounce = setTimeout(apply, 150);
    return () => clearTimeout(debounce);
  }, [typed]);

  const region = useRegion({
    id: "orders",
    label: "The list of orders",
    // Without this, a model would take the rows that are loaded for all that there are.
    coverage: data && { shown: data.orders.length, total: data.total, filter: search },
  });
  const searchBox = useAction({
    id: "search_orders",
    desc: "Search all orders by id or customer",
    kind: "read",
    region: "orders",
    // A debounce is a timer, which no wait can see. This says when the results are in.
    expect: {
      desc: "The results are shown",
      check: ({ args }) => search === args.text && data && !isPlaceholderData,
      timeout: 10_000,
    },
  });
  const next = useAction({ id: "next_page", desc: "Show the next page of orders", kind: "read", region: "orders" });

  return (
    <section ref={region}>
      <input
        ref={searchBox}
        type="search"
        aria-label="Search"
        value={typed}
        onChange={(e) => setTyped(e.target.value)}
      />
      {data?.total.toLocaleString("en-US")} found
      <table>
        <thead>
          <tr>
            <th>Order</th>
            <th>Customer</th>
            <th>Amount</th>
            <th>Status</th>
          </tr>
        </thead>
        <tbody>
          {data?.orders.map((order) => (
            <Row key={order.id} order={order} />
          ))}
        </tbody>
      </table>
      <button type="button" disabled={page === 0} onClick={() => setView({ search, page: page - 1 })}>
        Previous
      </button>
      <button ref={next} type="button" disabled={!data?.more} onClick={() => setView({ search, page: page + 1 })}>
        Next
      </button>
    </section>
  );
}

function Row({ order }: { order: Order }): ReactNode {
  const { id, customer, status } = order;
  useRecord({ id, label: customer, region: "orders", fields: { amount: amountOf(order), status } });
  const link = useAction({ id: `open_order@${id}`, desc: "Open an order", kind: "read", region: "orders" });
  return (
    <tr>
      <td>
        <Link ref={link} to={`/orders/${id}`}>
          {id}
        </Link>
      </td>
      <td>{customer}</td>
      <td>{amountOf(order)}</td>
      <td>{status}</td>
    </tr>
  );
}
