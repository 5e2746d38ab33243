import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";

const binary = join(import.meta.dirname, "../../bin/stepwell");

export function chromiumPath() {
  const names = "chromium chromium-browser google-chrome google-chrome-stable";
  const find = `for name in ${names}; do command -v $name && break; done`;
  return process.env.STEPWELL_CHROMIUM ?? execFileSync("sh", ["-c", find], { encoding: "utf8" }).trim();
}

/** Runs in the page: gives it `connect`, which resolves with a runtime whose socket is open. */
function addConnect() {
  globalThis.connect = async (options) => {
    const { createStepwell } = await import("/stepwell.js");
    const token = async () => (await (await fetch("/demo/token", { method: "POST" })).json()).token;
    const sw = createStepwell({ server: location.origin, app: "demo", token, approve: () => true, ...options });
    return new Promise((resolve, reject) => {
      sw.on("connection", ({ connected, reason }) => (connected ? resolve(sw) : reject(new Error(reason))));
    });
  };
}

/** Starts the real server with its demo, and a Chromium whose storage is on disk, as a person's is. */
export async function startStage(args = []) {
  const scratch = mkdtempSync(join(tmpdir(), "stepwell-bench-"));
  const data = join(scratch, "data");
  const server = spawn(binary, ["serve", "--demo", "--addr", "127.0.0.1:0", "--data", data], { env: {} });
  const url = await new Promise((resolve, reject) => {
    let printed = "";
    const hear = (chunk) => {
      printed += chunk;
      const address = printed.match(/is listening on (\S+)\n/)?.[1];
      if (address) resolve(`http://${address}`);
    };
    server.stdout.on("data", hear);
    server.stderr.on("data", hear);
    server.on("exit", () => reject(new Error(`the server exited: ${printed}`)));
  });
  const token = execFileSync(binary, ["token", "create", "--role", "admin", "--data", data], {
    encoding: "utf8",
  }).trim();
  const profile = await chromium.launchPersistentContext(join(scratch, "profile"), {
    executablePath: chromiumPath(),
    args,
  });

  return {
    url,
    token,
    scratch,
    profile,
    browser: profile.browser(),
    async api(method, path, body) {
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
      const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
      return response.json();
    },
    /** Opens a page of the server's origin that runs no script. Chromium denies a socket to one that the driver makes up. */
    async blankPage() {
      const page = await profile.newPage();
      await page.goto(`${url}/demo/app.css`);
      await page.evaluate(addConnect);
      return page;
    },
    async close() {
      await profile.close();
      server.kill();
      await once(server, "exit");
      rmSync(scratch, { recursive: true });
    },
  };
}
