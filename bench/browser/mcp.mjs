import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { grant, resetDesk, timeFlow } from "./desk.mjs";
import { chromiumPath } from "./stage.mjs";
import { interleave, ms, times } from "./table.mjs";

/** Connects the official client, and counts the calls that it makes. */
async function connect(transport, mode) {
  const client = new Client({ name: "bench", version: "1.0.0" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  return {
    calls: 0,
    close: () => client.close(),
    schemaBytes: async () => Buffer.byteLength(JSON.stringify((await client.listTools()).tools)),
    async call(name, args) {
      this.calls++;
      const result = await client.callTool({ name, arguments: args });
      if (result.isError) throw new Error(`${name} failed: ${result.content[0].text}`);
      return result;
    },
  };
}

async function connectStepwell(stage) {
  const { token } = await stage.api("POST", "/api/apps/demo/agent-tokens", { user: "demo-user" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(`${stage.url}/mcp`), { requestInit }), "auto");
}

/** Playwright MCP with its defaults, in a browser of its own. Its tab gets no token, so no call of ours can go there. */
async function connectPlaywright(stage) {
  const cli = join(import.meta.dirname, "node_modules/@playwright/mcp/cli.js");
  const args = [cli, "--headless", "--isolated", "--no-sandbox", "--executable-path", chromiumPath()];
  const peer = await connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: stage.scratch }),
    "legacy",
  );
  await peer.call("browser_run_code_unsafe", {
    code: "(page) => page.route('**/demo/token', (route) => route.abort())",
  });
  await peer.call("browser_navigate", { url: `${stage.url}/demo/?save=0` });
  return peer;
}

async function timed(client, work) {
  client.calls = 0;
  const started = performance.now();
  await work();
  return { took: performance.now() - started, calls: client.calls };
}

export async function mcp(stage) {
  const page = await stage.profile.newPage();
  await page.goto(`${stage.url}/demo/?save=0`);
  await page.evaluate(grant);
  const [ours, peer] = [await connectStepwell(stage), await connectPlaywright(stage)];
  const calls = {};
  const shown = () => document.querySelector("#SO-1002 .note").textContent;
  const afresh = async () => {
    await page.evaluate(resetDesk);
    await sleep(60);
  };

  async function throughStepwell(round) {
    const note = `stepwell ${round}`;
    await afresh();
    const run = await timed(ours, () => ours.call("update_order_note", { orderId: "SO-1002", note }));
    if ((await page.evaluate(shown)) !== note) throw new Error("the note did not change");
    calls.ours = run.calls;
    return run.took;
  }

  // It is given the selectors, which spares it the snapshot that a model would read first.
  async function throughPlaywright(round) {
    const note = `playwright ${round}`;
    await peer.call("browser_evaluate", { function: resetDesk.toString() });
    const run = await timed(peer, async () => {
      await peer.call("browser_click", { target: "#filter-all" });
      await peer.call("browser_click", { target: "#SO-1002 button" });
      await peer.call("browser_type", { target: "#note", text: note });
      await peer.call("browser_click", { target: "#save" });
    });
    const result = await peer.call("browser_evaluate", { function: shown.toString() });
    if (!result.content[0].text.includes(note)) throw new Error("the note did not change");
    calls.peer = run.calls;
    return run.took;
  }

  async function inPage(round) {
    await afresh();
    return page.evaluate(timeFlow, `page ${round}`);
  }

  try {
    const [warm, alone] = await interleave([throughStepwell, inPage], 21, 15);
    const [fast, slow] = await interleave([throughStepwell, throughPlaywright], 5, 1);
    const [small, large] = [await ours.schemaBytes(), await peer.schemaBytes()];
    const kb = (bytes) => `${(bytes / 1000).toFixed(1)} KB`;
    return [
      {
        work: "Order flow from an MCP client",
        ours: `${ms(fast)}, ${calls.ours} call`,
        peer: `Playwright MCP ${ms(slow)}, ${calls.peer} calls`,
        ratio: times(slow / fast),
        target: "50x, 1 call",
        met: slow / fast >= 50 && calls.ours === 1,
      },
      {
        work: "The same, beside a call in the page",
        ours: ms(warm),
        peer: `sw.execute ${ms(alone)}`,
        ratio: times(warm / alone),
      },
      {
        work: "MCP tool schemas",
        ours: kb(small),
        peer: `Playwright MCP ${kb(large)}`,
        ratio: times(large / small),
        target: "under 4 KB",
        met: small < 4000,
      },
    ];
  } finally {
    await Promise.all([ours.close(), peer.close(), page.close()]);
  }
}
