// Measures the browser runtime beside its peers, and prints one row for each target.
// Name rows to run only those: node main.mjs order hidden

import { hidden } from "./hidden.mjs";
import { mcp } from "./mcp.mjs";
import { memory } from "./memory.mjs";
import { order } from "./order.mjs";
import { rows } from "./rows.mjs";
import { scale } from "./scale.mjs";
import { sizes } from "./sizes.mjs";
import { startStage } from "./stage.mjs";
import { start } from "./start.mjs";
import { printRow } from "./table.mjs";

const benchmarks = { order, hidden, mcp, rows, sizes, start, scale, memory };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);

const stage = await startStage();
try {
  console.log(`Chromium ${stage.browser.version()}\n`);
  printRow({ work: "Work", ours: "Stepwell", peer: "Reference", ratio: "Ratio", target: "Target" });
  for (const name of chosen) {
    if (!benchmarks[name]) throw new Error(`no benchmark "${name}"; there are ${Object.keys(benchmarks).join(", ")}`);
    for (const row of await benchmarks[name](stage)) printRow(row);
  }
} finally {
  await stage.close();
}
