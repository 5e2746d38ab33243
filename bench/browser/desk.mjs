// The order flow on the demo's order desk. These functions run in the page.

/** Runs the flow once through its dialog, and allows it for the rest of the tab's life. */
export async function grant() {
  const receipt = sw.execute("update_order_note", { orderId: "SO-1001", note: "granted" });
  const dialog = () => document.querySelector("[data-stepwell-ui=dialog]")?.shadowRoot;
  while (!dialog()) await new Promise((resolve) => setTimeout(resolve, 10));
  dialog().querySelector("[name=remember]").click();
  dialog().querySelector("[name=yes]").click();
  if (!(await receipt).ok) throw new Error((await receipt).error.message);
}

/** Puts the desk back as a person finds it: showing the open orders only. */
export function resetDesk() {
  document.querySelector("#filter-open").click();
}

/** Returns the milliseconds from the call to the receipt. */
export async function timeFlow(note) {
  const started = performance.now();
  const receipt = await sw.execute("update_order_note", { orderId: "SO-1002", note });
  const took = performance.now() - started;
  const shown = document.querySelector("#SO-1002 .note").textContent;
  if (!receipt.ok || shown !== note || receipt.notes) throw new Error(`wrong result: ${JSON.stringify(receipt)}`);
  return took;
}

/** The least that any runtime must do: the four inputs, each followed by the wait for React. No checks, journal or receipt. */
export async function timeFloor(note) {
  const find = (selector) => document.querySelector(selector);
  const type = () => {
    Reflect.set(HTMLTextAreaElement.prototype, "value", note, find("#note"));
    find("#note").dispatchEvent(new Event("input", { bubbles: true }));
  };
  const click = (selector) => () => find(selector).click();
  const started = performance.now();
  for (const step of [click("#filter-all"), click("#SO-1002 button"), type, click("#save")]) {
    step();
    await scheduler.postTask(() => {}, { priority: "background" });
  }
  const took = performance.now() - started;
  if (find("#SO-1002 .note").textContent !== note) throw new Error("the note did not change");
  return took;
}
