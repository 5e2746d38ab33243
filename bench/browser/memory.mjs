import { declareRows } from "./rows.mjs";

const calls = Number(process.env.STEPWELL_BENCH_CALLS ?? 100_000);

/** Runs in the page: keeps the module's memory where it can be measured. */
function keepModuleMemory() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    globalThis.moduleMemory = instance.exports.memory;
    return instance;
  };
}

/** The module's memory and the page's whole JavaScript heap, after a tenth of the calls and after all. */
export async function memory(stage) {
  const page = await stage.blankPage();
  const devtools = await stage.profile.newCDPSession(page);
  await page.evaluate(keepModuleMemory);
  await page.evaluate(declareRows, 100);
  const megabytesAfter = async (count, from) => {
    await page.evaluate((range) => callRows(...range), [count, from]);
    await devtools.send("HeapProfiler.collectGarbage");
    const { usedSize } = await devtools.send("Runtime.getHeapUsage");
    const module = await page.evaluate(() => moduleMemory.buffer.byteLength);
    console.error(`after ${from + count} calls: module ${module} bytes, JavaScript ${usedSize} bytes`);
    return (usedSize + module) / 1e6;
  };
  const early = await megabytesAfter(calls / 10, 0);
  const late = await megabytesAfter(calls - calls / 10, calls / 10);
  await page.close();
  return [
    {
      work: `Memory after ${calls.toLocaleString("en")} calls`,
      ours: `${late.toFixed(1)} MB`,
      peer: `after a tenth of them ${early.toFixed(1)} MB`,
      ratio: `${(late / early).toFixed(2)}x`,
      target: "flat, 32 MB",
      met: late < 32 && late / early <= 1.1,
    },
  ];
}
