import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { grant, resetDesk, timeFlow } from "./desk.mjs";
import { chromiumPath } from "./stage.mjs";
import { interleave, ms, times } from "./table.mjs";

/** Playwright makes every tab look visible, so this one row drives Chromium with Puppeteer. */
export async function hidden(stage) {
  const browser = await puppeteer.launch({
    executablePath: chromiumPath(),
    userDataDir: join(stage.scratch, "hidden"),
    args: process.getuid?.() === 0 ? ["--no-sandbox"] : [],
    ignoreDefaultArgs: [
      "--disable-background-timer-throttling",
      "--disable-backgrounding-occluded-windows",
      "--disable-renderer-backgrounding",
    ],
  });
  try {
    const [other] = await browser.pages();
    const page = await browser.newPage();
    await page.goto(`${stage.url}/demo/?save=0`);
    await page.evaluate(grant);
    const behind = (front) => async (round) => {
      await front.bringToFront();
      await page.evaluate(resetDesk);
      await sleep(100);
      if ((await page.evaluate(() => document.hidden)) !== (front === other))
        throw new Error("the tab is not hidden as asked");
      return page.evaluate(timeFlow, `${front === other} ${round}`);
    };
    const [visible, unseen] = await interleave([behind(page), behind(other)], 21);
    const ratio = unseen / visible;
    return [
      {
        work: "Order flow in a hidden tab",
        ours: ms(unseen),
        peer: `visible ${ms(visible)}`,
        ratio: times(ratio),
        target: "within 2x",
        met: ratio <= 2,
      },
    ];
  } finally {
    await browser.close();
  }
}
