import { setTimeout as sleep } from "node:timers/promises";
import { median, ms } from "./table.mjs";

/** Runs in the page: times the runtime from its import until it is ready, and then its first flow. */
async function timeStart() {
  const started = performance.now();
  const { createStepwell } = await import("/stepwell.js");
  const sw = createStepwell({ approve: () => true });
  const field = document.body.appendChild(document.createElement("input"));
  sw.action({ id: "type", element: () => field });
  sw.flow({ id: "fill", params: [{ name: "text" }], steps: [{ action: "type", args: { text: "{{text}}" } }] });
  await sw.ready;
  const ready = performance.now();
  const receipt = await sw.execute("fill", { text: "first" });
  if (!receipt.ok || field.value !== "first") throw new Error(JSON.stringify(receipt));
  return [ready - started, performance.now() - ready];
}

/** Each visit is a new tab, with the browser's cache emptied or kept. */
export async function start(stage) {
  const visit = async (cached) => {
    const page = await stage.blankPage();
    if (!cached) await (await stage.profile.newCDPSession(page)).send("Network.clearBrowserCache");
    await sleep(200);
    const times = await page.evaluate(timeStart);
    await page.close();
    return times;
  };
  const [first, later] = [[], []];
  for (let round = 0; round < 7; round++) {
    first.push(await visit(false));
    later.push(await visit(true));
  }
  const of = (visits, part) => ms(median(visits.map((times) => times[part])));
  return [
    { work: "From the import until ready", ours: `${of(later, 0)} cached`, peer: `first visit ${of(first, 0)}` },
    { work: "A page's very first flow", ours: `${of(later, 1)} cached`, peer: `first visit ${of(first, 1)}` },
  ];
}
