// Fills dist for `npm pack`: the scripts and the module that the server sends, the adapters, and the types.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { runtimeLicenses } from "../../scripts/licenses.mjs";
import { bundle, compileEngine, engineName, runtimeScripts } from "../../static/runtime.mjs";

process.chdir(join(import.meta.dirname, "../.."));
const dist = "wasm/host/dist";

const engineFile = engineName();
const committed = `static/runtime/${engineFile}.br`;
const engine = brotliDecompressSync(existsSync(committed) ? readFileSync(committed) : compileEngine());

/**
 * Before version 8, Vite's development server moves a package's scripts and leaves its
 * other files behind. So the development build has the module in a script, loaded as late.
 */
const engineInScript = {
  name: "engine-in-script",
  setup(plugin) {
    plugin.onLoad({ filter: /src[\\/]engine\.ts$/ }, () => ({
      contents: `export const engineUrl = () => new URL(import.meta.url);
        export const fetchEngine = async () => WebAssembly.compile((await import("engine")).default);`,
    }));
    plugin.onResolve({ filter: /^engine$/ }, ({ path }) => ({ path, namespace: "bytes" }));
    plugin.onLoad({ filter: /./, namespace: "bytes" }, () => ({ contents: engine, loader: "binary" }));
  },
};

const files = [
  [join(dist, engineFile), engine],
  [join(dist, "THIRD_PARTY_LICENSES"), await runtimeLicenses()],
  ...(await runtimeScripts(dist, `./${engineFile}`)),
  ...(await runtimeScripts(join(dist, "development"), "", [engineInScript])),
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
