// Builds the files that the server embeds. They are committed, so that Go alone
// builds the whole product. With --check it changes nothing, and fails if any is stale.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundle, compileEngine, engineName, runtimeScripts } from "./runtime.mjs";

process.chdir(join(import.meta.dirname, ".."));
const checking = process.argv.includes("--check");

function engine(name) {
  const path = `static/runtime/${name}.br`;
  if (existsSync(path)) return [[path, readFileSync(path)]];
  return [[path, checking ? Buffer.alloc(0) : compileEngine()]];
}

/** The demo loads the runtime from the server, as any other app may. */
const runtimeFromServer = {
  name: "runtime-from-server",
  setup: (plugin) => plugin.onResolve({ filter: /^stepwell$/ }, () => ({ path: "../stepwell.js", external: true })),
};

const engineFile = engineName();
const wanted = new Map([
  ...engine(engineFile),
  ...(await runtimeScripts("static/runtime", `./${engineFile}`)),
  ...(await bundle({
    entryPoints: ["examples/order-desk/app.tsx", "examples/order-desk/index.html"],
    outdir: "static/demo",
    loader: { ".html": "copy" },
    plugins: [runtimeFromServer],
  })),
  ...(await bundle({
    entryPoints: [
      "console/console.ts",
      "console/console.css",
      "console/icon.svg",
      "graph/picture.ts",
      "editor/editor.ts",
      "editor/editor.css",
      "editor/canvas.tsx",
    ].map((name) => `static/src/${name}`),
    entryNames: "[name]",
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
