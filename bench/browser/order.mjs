import { setTimeout as sleep } from "node:timers/promises";
import { grant, resetDesk, timeFloor, timeFlow } from "./desk.mjs";
import { startStage } from "./stage.mjs";
import { interleave, ms, times } from "./table.mjs";

/** The same four steps and the same check, as a Playwright user writes them. */
async function timeScript(page, note) {
  const started = performance.now();
  await page.click("#filter-all");
  await page.click("#SO-1002 button");
  await page.fill("#note", note);
  await page.click("#save");
  await page.locator("#SO-1002").getByText(note, { exact: true }).waitFor();
  return performance.now() - started;
}

async function openDesk(stage, saveMs) {
  const page = await stage.profile.newPage();
  await page.goto(`${stage.url}/demo/?save=${saveMs}`);
  await page.evaluate(grant);
  return page;
}

/** Gives the medians of the flow and of each peer. `between` runs before each, untimed. */
function race(page, peers, rounds, between) {
  const contenders = [(note) => page.evaluate(timeFlow, note), ...peers];
  let count = 0;
  const afterPause = (run) => () => between().then(() => run(`${rounds} rounds, note ${count++}`));
  return interleave(contenders.map(afterPause), rounds, 2);
}

async function warmUp(page) {
  for (let i = 0; i < 100; i++) await page.evaluate(timeFlow, `warming ${i}`);
}

export async function order(stage) {
  // A script leaves its listeners in its tab, and its mouse on Save, so it gets a browser of its own.
  const peerStage = await startStage();
  const [page, peerPage] = [await openDesk(stage, 0), await openDesk(peerStage, 0)];
  const script = (note) => timeScript(peerPage, note);
  const floor = (note) => page.evaluate(timeFloor, note);
  // Nobody pays for drawing what the last one did, and each starts at any moment between two frames.
  const drawn = () => sleep(35 + Math.random() * (1000 / 60));

  const atRest = () => Promise.all([page.evaluate(resetDesk), peerPage.evaluate(resetDesk)]).then(() => sleep(200));
  const [early, earlyScript] = await race(page, [script], 15, atRest);
  await warmUp(page);
  await warmUp(peerPage);
  const [steady, steadyScript, least] = await race(page, [script, floor], 101, drawn);
  await Promise.all([page.close(), peerPage.close()]);

  const [slowPage, slowPeerPage] = [await openDesk(stage, 250), await openDesk(peerStage, 250)];
  const [earlySlow] = await race(slowPage, [], 9, drawn);
  await warmUp(slowPage);
  const [slow, slowScript] = await race(slowPage, [(note) => timeScript(slowPeerPage, note)], 61, drawn);
  await slowPage.close();
  await peerStage.close();

  const versus = (work, ours, peer) => ({
    work,
    ours: ms(ours),
    peer: `Playwright ${ms(peer)}`,
    ratio: times(peer / ours),
  });
  return [
    {
      ...versus("Order flow, instant save", steady, steadyScript),
      target: "20x faster",
      met: steadyScript / steady >= 20,
    },
    {
      work: "  against the floor",
      ours: ms(steady),
      peer: `four bare inputs ${ms(least)}`,
      ratio: times(least / steady),
    },
    versus("  a new page's first flows, from rest", early, earlyScript),
    {
      work: "Order flow, 250 ms save",
      ours: ms(slow),
      peer: `the save (Playwright ${ms(slowScript)})`,
      ratio: `${(slow / 250).toFixed(3)}x`,
      target: "within 1.05x",
      met: slow / 250 <= 1.05,
    },
    { work: "  a new page's first flows", ours: ms(earlySlow), peer: "the save", ratio: times(earlySlow / 250) },
  ];
}
