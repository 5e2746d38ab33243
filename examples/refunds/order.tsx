import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useParams } from "react-router";
import { useAction, useRecord } from "stepwell/react";
import { amountOf, type Order, orderQuery, queries, reasons, refund } from "./api.ts";

export function OrderPage(): ReactNode {
  const { data, error } = useQuery(orderQuery(useParams().id ?? ""));
  if (error) return <p role="alert">{error.message}</p>;
  return data ? <RefundForm key={data.id} order={data} /> : <p>Loading…</p>;
}

function RefundForm({ order }: { order: Order }): ReactNode {
  const { id, customer, status } = order;
  const [reason, setReason] = useState("");
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => refund(id, reason),
    onSuccess: (refunded) => queries.setQueryData(orderQuery(id).queryKey, refunded),
  });

  useRecord({ id, label: customer, fields: { amount: amountOf(order), status } });
  // `record` keeps a step from acting on another order than the one that the flow opened.
  const select = useAction({ id: "refund_reason", desc: "Choose the reason for a refund", record: id, internal: true });
  const button = useAction({
    id: "confirm_refund",
    desc: "Send the refund",
    kind: "danger",
    record: id,
    internal: true,
    expect: {
      desc: "The order is refunded",
      check: () => status === "refunded",
      failWhen: () => error?.message,
      timeout: 10_000,
    },
  });

  return (
    <section>
      <h2>{id}</h2>
      <p>
        {customer} · {amountOf(order)} · {status}
      </p>
      <select ref={select} aria-label="Reason" value={reason} onChange={(e) => setReason(e.target.value)}>
        <option value="">Choose a reason</option>
        {reasons.map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
      <button
        ref={button}
        type="button"
        disabled={!reason || isPending || status === "refunded"}
        onClick={() => mutate()}
      >
        Refund
      </button>
      <p role="status">{status === "refunded" && `${amountOf(order)} is on its way back to ${customer}.`}</p>
      {error && <p role="alert">{error.message}</p>}
    </section>
  );
}
