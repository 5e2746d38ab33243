// Times each way of using the runtime at a usual size, and at ten times that.

import { join } from "node:path";
import { build } from "esbuild";
import { startStage } from "./stage.mjs";
import { interleave, ms, times } from "./table.mjs";

const cases = [
  ["A flow of 50 steps", "longFlow", 50],
  ["Arguments and data of 100 KB", "largeValues", 100_000],
  ["A click among 5,000 elements", "crowdedPage", 5000],
  ["Declaring 10,000 rows", "declaring", 10_000],
  ["Describing 50 tools", "describing", 50],
  ["Searching 10,000 records", "searching", 10_000],
  ["A call that changes 1,000 records", "changing", 1000],
  ["React: a click in 500 rows", "react", 500],
  ["Vue: a click in 500 rows", "vue", 500],
  ["Attributes: swapping 500 rows", "attributes", 500],
  ["WebMCP: a call among 50 tools", "webmcp", 50],
  ["Assistant: a turn after 15", "assistant", 15],
];

/** Bundles the workloads with React and Vue. The runtime itself comes from the server. */
async function bundleWorkloads() {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "workloads.mjs")],
    tsconfig: join(import.meta.dirname, "../../tsconfig.json"),
    external: ["/stepwell*"],
    format: "iife",
    globalName: "workloads",
    footer: { js: "globalThis.workloads = workloads" },
    bundle: true,
    minify: true,
    write: false,
  });
  return outputFiles[0].text;
}

/** Opens a tab with the workload set up, and returns the function that times it once. */
async function prepare(stage, script, name, size) {
  const page = await stage.blankPage();
  await page.evaluate(script);
  await page.evaluate(
    async ([name, size]) => void Object.assign(globalThis, { work: await workloads[name](size) }),
    [name, size],
  );
  const run = (round) =>
    page.evaluate(async (round) => {
      await new Promise((rested) => setTimeout(rested, 60));
      const started = performance.now();
      await work(round);
      return performance.now() - started;
    }, round);
  return { run, close: () => page.close() };
}

/** It has a server and a browser of its own, as it adds a model and turns WebMCP on. */
export async function scale() {
  const [stage, script, rows] = [await startStage(["--enable-features=WebMCP"]), await bundleWorkloads(), []];
  try {
    const answer = { text: "The **note** is saved.\n\n- one\n- two\n".repeat(10), repeat: true };
    await stage.api("PUT", "/api/models/default", { provider: "scripted", script: [answer] });
    await stage.api("PUT", "/api/apps/demo/assistant", { messagesPerMinute: 1000, tokensPerDay: 1e9 });
    for (const [work, name, size] of cases) {
      if (process.env.STEPWELL_BENCH_CASE?.includes(name) === false) continue;
      const tabs = [await prepare(stage, script, name, size), await prepare(stage, script, name, size * 10)];
      const [usual, large] = await interleave(
        tabs.map(({ run }) => run),
        5,
        1,
      );
      rows.push({ work, ours: ms(usual), peer: `ten times that ${ms(large)}`, ratio: times(large / usual) });
      for (const tab of tabs) await tab.close();
    }
    return rows;
  } finally {
    await stage.close();
  }
}
