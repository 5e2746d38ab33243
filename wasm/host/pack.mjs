// Fills dist for `npm pack`: the scripts and the module that the server sends, the adapters, and the types.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { bundle, compileEngine, engineName, runtimeScripts } from "../../static/runtime.mjs";

process.chdir(join(import.meta.dirname, "../.."));
const dist = "wasm/host/dist";

const engineFile = engineName();
const committed = `static/runtime/${engineFile}.br`;
const engine = brotliDecompressSync(existsSync(committed) ? readFileSync(committed) : compileEngine());

const files = [
  [join(dist, engineFile), engine],
  ...(await runtimeScripts(dist, `./${engineFile}`)),
  ...(await bundle({
    entryPoints: ["wasm/host/src/react.ts", "wasm/host/src/vue.ts"],
    outdir: dist,
    external: ["react", "vue"],
    minify: false,
  })),
];

rmSync(dist, { recursive: true, force: true });
for (const [path, bytes] of files) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
}
copyFileSync("LICENSE", "wasm/host/LICENSE");
execFileSync("npx", ["tsc", "--project", "wasm/host/tsconfig.types.json"], { stdio: "inherit" });
