// Builds the browser runtime, for the server's embedded files and for the npm package.
// Paths are relative to the repository's root. A built file is a pair of path and bytes.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { build, transform } from "esbuild";
import { joinSegments } from "./segments.mjs";

// With the older collector, and only the smallest functions inlined, the module is a tenth smaller and hardly slower.
const inlining = "-gcflags=all=-d=inlbudgetslack=-70"; // of a budget of 80; only the new inliner takes it
const engineFlags = ["-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", inlining];
const engineEnv = { GOOS: "wasip1", GOARCH: "wasm", GOEXPERIMENT: "nogreenteagc,newinliner" };
const engineSources = ["wasm", "wasm/engine", "wasm/bridge", "flows/page", "flows/wire"];

/** Names the engine after its sources, as its bytes differ between Go releases. */
export function engineName() {
  const hash = createHash("sha256").update(JSON.stringify([engineFlags, engineEnv, String(joinSegments)]));
  for (const folder of engineSources) {
    const files = readdirSync(folder).filter((name) => /(?<!_test)\.go$/.test(name));
    for (const name of files.sort()) hash.update(readFileSync(join(folder, name)));
  }
  return `stepwell/engine-${hash.digest("hex").slice(0, 12)}.wasm`;
}

export function compileEngine() {
  const scratch = mkdtempSync(join(tmpdir(), "stepwell-"));
  const output = join(scratch, "engine.wasm");
  execFileSync("go", ["build", ...engineFlags, "-o", output, "./wasm"], {
    env: { ...process.env, ...engineEnv },
    stdio: "inherit",
  });
  const { BROTLI_PARAM_LGWIN: window, BROTLI_PARAM_LGBLOCK: block, BROTLI_PARAM_MODE: mode } = constants;
  // The settings that came out smallest for this module.
  const params = { [window]: 24, [block]: 16, [mode]: constants.BROTLI_MODE_FONT };
  const compressed = brotliCompressSync(joinSegments(readFileSync(output)), { params });
  rmSync(scratch, { recursive: true });
  return compressed;
}

export async function bundle(options) {
  const shared = { bundle: true, minify: true, format: "esm", target: "es2022", write: false, legalComments: "eof" };
  const { outputFiles } = await build({ absWorkingDir: process.cwd(), ...shared, ...options });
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

/** The scripts that a page may load, by their source in wasm/host/src. */
const entries = {
  "index.ts": "stepwell",
  "html.ts": "stepwell-html",
  "overlay.ts": "stepwell-overlay",
  "assistant.ts": "stepwell-assistant",
  "panel.ts": "stepwell-panel",
};

/** Leaves one entry's import of another to the browser, so that the loader stays a single file. */
const entriesApart = {
  name: "entries-apart",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\.\/\w+\.ts$/ }, ({ path, resolveDir }) => {
      const name = relative("wasm/host/src", resolveDir) === "" && entries[basename(path)];
      return name ? { path: `./${name}.js`, external: true } : undefined;
    }),
};

/** Builds the scripts into a folder. `engineUrl` is relative to that folder. */
export async function runtimeScripts(outdir, engineUrl, plugins = []) {
  const builds = Object.entries(entries).map(([source, name]) =>
    bundle({
      entryPoints: { [name]: `wasm/host/src/${source}` },
      outdir,
      splitting: true,
      chunkNames: "stepwell/[name]-[hash]",
      define: { ENGINE_FILE: JSON.stringify(engineUrl) },
      plugins: [cssAsText, entriesApart, ...plugins],
    }),
  );
  return (await Promise.all(builds)).flat();
}
