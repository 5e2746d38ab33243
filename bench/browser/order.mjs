import { setTimeout as sleep } from "node:timers/promises";
import { grant, resetDesk, timeFlow } from "./desk.mjs";
import { interleave, ms, times } from "./table.mjs";

/** The same four steps and the same check, as a Playwright user writes them. */
async function timeScript(page, note) {
  const started = performance.now();
  await page.click("#filter-all");
  await page.click("#SO-1002 button");
  await page.fill("#note", note);
  await page.click("#save");
  await page.waitForFunction(
    (text) => !document.querySelector("#note") && document.querySelector("#SO-1002 .note").textContent === text,
    note,
  );
  return performance.now() - started;
}

async function race(stage, saveMs, rounds) {
  const page = await stage.profile.newPage();
  await page.goto(`${stage.url}/demo/?save=${saveMs}`);
  await page.evaluate(grant);
  const afresh = (run) => async (round) => {
    await page.evaluate(resetDesk);
    await sleep(60);
    return run(round);
  };
  const contenders = [
    (round) => page.evaluate(timeFlow, `flow ${round}`),
    (round) => timeScript(page, `script ${round}`),
  ];
  const medians = await interleave(contenders.map(afresh), rounds);
  await page.close();
  return medians;
}

export async function order(stage) {
  const [instant, script] = await race(stage, 0, 41);
  const [slow, slowScript] = await race(stage, 250, 11);
  return [
    {
      work: "Order flow, instant save",
      ours: ms(instant),
      peer: `Playwright ${ms(script)}`,
      ratio: times(script / instant),
      target: "20x faster",
      met: script / instant >= 20,
    },
    {
      work: "Order flow, 250 ms save",
      ours: ms(slow),
      peer: `the save (Playwright ${ms(slowScript)})`,
      ratio: times(slow / 250),
      target: "within 1.05x",
      met: slow / 250 <= 1.05,
    },
  ];
}
