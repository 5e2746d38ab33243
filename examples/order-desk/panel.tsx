// Stands where an agent would: it calls the flow, and shows what an agent would get back.

import { type ReactNode, useEffect, useState } from "react";
import type { Progress, Receipt } from "stepwell";
import { useStepwell } from "stepwell/react";
import { desk } from "./desk.ts";

type Shown = Omit<Progress, "flow" | "depth" | "total">;

export function Panel(): ReactNode {
  const sw = useStepwell();
  const [receipt, setReceipt] = useState<Receipt>();
  const [steps, setSteps] = useState<Shown[]>([]);
  const [busy, setBusy] = useState(false);

  useEffect(
    () =>
      sw.on("receipt", (latest) => {
        setReceipt(latest);
        setSteps(latest.flow?.steps ?? []);
      }),
    [sw],
  );

  async function call(action: string, args: object): Promise<void> {
    setBusy(true);
    setReceipt(undefined);
    await sw.execute(action, args, {
      onStep: (step) => setSteps((before) => [...before.slice(0, step.index - 1), step]),
    });
    setBusy(false);
  }

  const runId = receipt?.error?.resume?.runId;
  return (
    <aside className="card panel">
      <h2>Run the flow</h2>
      <p>
        An agent sees one tool, <code>update_order_note</code>. Run it, then lock saving and run it again.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          setSteps([]);
          call("update_order_note", Object.fromEntries(new FormData(event.currentTarget)));
        }}
      >
        <label htmlFor="run-order">Order</label>
        <select id="run-order" name="orderId" defaultValue="SO-1002">
          {desk().orders.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </select>
        <label htmlFor="run-note">New note</label>
        <input id="run-note" name="note" defaultValue="Leave at the side door" />
        <button type="submit" id="run" className="primary" disabled={busy}>
          Run
        </button>
      </form>
      <ol className="steps">
        {steps.map((step) => (
          <li key={step.index} className={step.status}>
            <span>{step.desc ?? step.action}</span>
            <small>{step.status === "done" ? `${step.effect} · ${step.ms?.toFixed(1) ?? 0} ms` : step.status}</small>
          </li>
        ))}
      </ol>
      <div role="status">{receipt && <Outcome receipt={receipt} />}</div>
      {runId && (
        <button type="button" id="resume" className="primary" onClick={() => call("resume_flow", { runId })}>
          Resume from step {receipt?.error?.resume?.from}
        </button>
      )}
    </aside>
  );
}

function Outcome({ receipt }: { receipt: Receipt }): ReactNode {
  const { ok, flow, error } = receipt;
  return (
    <div id="outcome" className={ok ? "outcome ok" : "outcome failed"}>
      <strong>
        {ok ? "Done" : error?.code}
        {flow && ` · ${flow.completed} of ${flow.total} steps`}
      </strong>
      {error && <p>{error.message}</p>}
      <details>
        <summary>Receipt</summary>
        <pre>{JSON.stringify(receipt, null, 2)}</pre>
      </details>
    </div>
  );
}
