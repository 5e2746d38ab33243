// Builds the files that the server embeds. They are committed, so that Go alone
// builds the whole product. With --check it changes nothing, and fails if any is stale.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { build, transform } from "esbuild";

process.chdir(join(import.meta.dirname, ".."));
const checking = process.argv.includes("--check");

// Without inlining and with the older collector, the module is a tenth smaller.
const engineFlags = ["-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-gcflags=all=-l"];
const engineEnv = { GOOS: "wasip1", GOARCH: "wasm", GOEXPERIMENT: "nogreenteagc" };
const engineSources = ["wasm", "wasm/engine", "wasm/bridge", "flows/page", "flows/wire"];

/** Names the engine after its sources, as its bytes differ between Go releases. */
function engineName() {
  const hash = createHash("sha256").update(JSON.stringify([engineFlags, engineEnv]));
  for (const folder of engineSources) {
    const files = readdirSync(folder).filter((name) => /(?<!_test)\.go$/.test(name));
    for (const name of files.sort()) hash.update(readFileSync(join(folder, name)));
  }
  return `stepwell/engine-${hash.digest("hex").slice(0, 12)}.wasm`;
}

function compileEngine() {
  const scratch = mkdtempSync(join(tmpdir(), "stepwell-"));
  const output = join(scratch, "engine.wasm");
  execFileSync("go", ["build", ...engineFlags, "-o", output, "./wasm"], {
    env: { ...process.env, ...engineEnv },
    stdio: "inherit",
  });
  const compressed = brotliCompressSync(readFileSync(output), { params: { [constants.BROTLI_PARAM_LGWIN]: 24 } });
  rmSync(scratch, { recursive: true });
  return compressed;
}

function engine(name) {
  const path = `static/runtime/${name}.br`;
  if (existsSync(path)) return [[path, readFileSync(path)]];
  return [[path, checking ? Buffer.alloc(0) : compileEngine()]];
}

async function bundle(options) {
  const shared = { bundle: true, minify: true, format: "esm", target: "es2022", write: false, legalComments: "eof" };
  const { outputFiles } = await build({ ...shared, ...options });
  return outputFiles.map(({ path, contents }) => [relative(".", path), Buffer.from(contents)]);
}

/** The runtime adopts its style sheets from text. */
const cssAsText = {
  name: "css-as-text",
  setup: (plugin) =>
    plugin.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path), { loader: "css", minify: true });
      return { contents: code, loader: "text" };
    }),
};

/** The demo loads the runtime from the server, as any other app may. */
const runtimeFromServer = {
  name: "runtime-from-server",
  setup: (plugin) => plugin.onResolve({ filter: /^stepwell$/ }, () => ({ path: "../stepwell.js", external: true })),
};

const engineFile = engineName();
const wanted = new Map([
  ...engine(engineFile),
  ...(await bundle({
    entryPoints: { stepwell: "wasm/host/src/index.ts" },
    outdir: "static/runtime",
    splitting: true,
    chunkNames: "stepwell/[name]-[hash]",
    define: { ENGINE_FILE: JSON.stringify(`./${engineFile}`) },
    plugins: [cssAsText],
  })),
  ...(await bundle({
    entryPoints: ["examples/order-desk/app.tsx", "examples/order-desk/index.html"],
    outdir: "static/demo",
    loader: { ".html": "copy" },
    plugins: [runtimeFromServer],
  })),
  ...(await bundle({
    entryPoints: ["console.ts", "console.css", "icon.svg"].map((name) => `static/src/console/${name}`),
    outdir: "static/console",
    loader: { ".svg": "copy" },
    logOverride: { "direct-eval": "silent" }, // htmx has one, which the console turns off
  })),
]);

const folders = new Set([...wanted.keys()].map((path) => dirname(path)));
const present = [...folders]
  .filter(existsSync)
  .flatMap((folder) => readdirSync(folder, { withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name));
const unwanted = present.filter((path) => !wanted.has(path));
const outdated = [...wanted].filter(([path, bytes]) => !existsSync(path) || !bytes.equals(readFileSync(path)));

if (checking) {
  const stale = [...unwanted, ...outdated.map(([path]) => path)];
  if (stale.length) {
    console.error(`These generated files are stale; run "make generate":\n  ${stale.join("\n  ")}`);
    process.exit(1);
  }
} else {
  for (const path of unwanted) rmSync(path);
  for (const [path, bytes] of outdated) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
    console.log(`wrote ${path}`);
  }
}
