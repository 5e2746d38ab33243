import { memo, type ReactNode } from "react";
import { useAction, useRecord, useRegion } from "stepwell/react";
import { change, type Filter, filters, type Order, open, useDesk } from "./desk.ts";

const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export function Orders(): ReactNode {
  const [orders, filter, editingId] = [useDesk("orders"), useDesk("filter"), useDesk("editingId")];
  const shown = orders.filter((order) => filter === "All" || order.status === filter);
  useRegion({ id: "orders", label: "Orders", coverage: { shown: shown.length, total: orders.length, filter } });
  return (
    <section className="card">
      <header>
        <h2>Orders</h2>
        <div className="filters">
          {filters.map((name) => (
            <FilterButton key={name} name={name} active={name === filter} />
          ))}
        </div>
      </header>
      <table>
        <thead>
          <tr>
            <th>Order</th>
            <th>Customer</th>
            <th className="wide">Status</th>
            <th className="wide amount">Total</th>
            <th>Note</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {shown.map((order) => (
            <Row key={order.id} order={order} editing={order.id === editingId} />
          ))}
        </tbody>
      </table>
    </section>
  );
}

const FilterButton = memo(({ name, active }: { name: Filter; active: boolean }): ReactNode => {
  const button = useAction({
    id: `filter_${name.toLowerCase()}`,
    desc: `Show ${name.toLowerCase()} orders`,
    kind: "read",
  });
  return (
    <button
      ref={button}
      type="button"
      id={`filter-${name.toLowerCase()}`}
      aria-pressed={active}
      onClick={() => change({ filter: name })}
    >
      {name}
    </button>
  );
});

const Amount = memo(({ value }: { value: number }): ReactNode => money.format(value));

const Row = memo(({ order, editing }: { order: Order; editing: boolean }): ReactNode => {
  const { id, ...fields } = order;
  useRecord({ id, label: order.customer, region: "orders", fields });
  const button = useAction({ id: `open_order@${id}`, desc: "Open an order's note editor", kind: "read" });
  return (
    <tr id={id} className={editing ? "editing" : undefined}>
      <th scope="row">{id}</th>
      <td>{order.customer}</td>
      <td className="wide">
        <span className={`status ${order.status}`}>{order.status}</span>
      </td>
      <td className="wide amount">
        <Amount value={order.total} />
      </td>
      <td className="note">{order.note}</td>
      <td>
        <button ref={button} type="button" aria-label={`Edit the note of ${id}`} onClick={() => open(order)}>
          Edit
        </button>
      </td>
    </tr>
  );
});
