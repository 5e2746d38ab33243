// Gathers the licences of everything that is linked or bundled. As a command it prints those of the
// stepwell program. Paths are relative to the repository's root.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";

/** @typedef {{ name: string, files: string[] }} Component */

/** Packages that ship no licence file, each with one from the same repository that does. */
const licensedWith = { "react-compiler-runtime": "node_modules/react" };

/** @type {(...args: string[]) => string} */
const go = (...args) => execFileSync("go", args, { encoding: "utf8" }).trim();

/** @type {(folder: string) => string[]} */
const licenseFiles = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(un)?licen[cs]e|^copying|^notice|^patents/i.test(entry.name))
    .filter((entry) => !/\.(go|[cm]?js)$/.test(entry.name))
    .map((entry) => join(folder, entry.name));

/** @type {() => Component} */
function goItself() {
  const root = go("env", "GOROOT");
  // Homebrew keeps the licence one folder above.
  const files = [root, dirname(root)].map(licenseFiles).find((found) => found.length) ?? [];
  return { name: `Go's runtime and standard library, ${go("env", "GOVERSION")}`, files };
}

/**
 * The modules that a program links, with the licences between each of its packages and its module's root.
 * @type {(program: string) => Component[]}
 */
function goModules(program) {
  const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}";
  /** @type {Map<string, Set<string>>} */
  const modules = new Map();
  for (const line of go("list", "-deps", "-f", format, program).split("\n").filter(Boolean)) {
    const [name, root, folder] = line.split("\t");
    const files = modules.get(name) ?? new Set();
    for (let at = folder; at.startsWith(root); at = dirname(at)) for (const file of licenseFiles(at)) files.add(file);
    modules.set(name, files);
  }
  return [...modules].map(([name, files]) => ({ name, files: [...files] }));
}

/**
 * The packages that the sources import, and their dependencies, which a package may have bundled itself.
 * @type {(entryPoints: string[], external: string[]) => Promise<Component[]>}
 */
async function npmPackages(entryPoints, external) {
  const noOutput = { write: false, outdir: "unused", entryNames: "[dir]/[name]-[ext]", logLevel: "error" };
  const options = { absWorkingDir: process.cwd(), entryPoints, external, bundle: true, format: "esm", ...noOutput };
  const { metafile } = await build({ ...options, metafile: true });
  const inputs = Object.keys(metafile.inputs);
  const folders = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const components = [];
  for (const folder of folders) {
    const { name, version, dependencies = {} } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    components.push({ name: `${name} ${version}`, files: licenseFiles(licensedWith[name] ?? folder) });
    for (const dependency of Object.keys(dependencies).filter((name) => !name.startsWith("@types/"))) {
      const nested = join(folder, "node_modules", dependency);
      folders.add(existsSync(nested) ? nested : join("node_modules", dependency));
    }
  }
  return components;
}

/** @type {(components: Component[]) => string} */
function format(components) {
  const unlicensed = components.filter(({ files }) => files.length === 0).map(({ name }) => name);
  if (unlicensed.length) throw new Error(`no licence file was found for ${unlicensed.join(", ")}`);
  const rule = "=".repeat(80);
  const sections = components
    .toSorted((a, b) => a.name.localeCompare(b.name, "en"))
    .map(({ name, files }) => [`${rule}\n${name}\n${rule}`, ...files.map((file) => readFileSync(file, "utf8").trim())]);
  const preface = `Stepwell includes the following software, unchanged and each under its own licence.
The source of each is the Go module or npm package of that name and version.`;
  return `${[preface, ...sections.flat()].join("\n\n")}\n`;
}

const runtimeSources = ["wasm/host/src/*.ts"];

/**
 * The licences of what the npm package holds. The app brings its own React or Vue.
 * @type {() => Promise<string>}
 */
export const runtimeLicenses = async () =>
  format([goItself(), ...(await npmPackages(runtimeSources, ["react", "vue"]))]);

if (relative(process.argv[1], import.meta.filename) === "") {
  const sources = [...runtimeSources, "static/src/**/*.ts", "static/src/**/*.tsx", "examples/order-desk/*.tsx"];
  const bundled = await npmPackages([...sources, "static/src/**/*.css"], ["vue"]);
  process.stdout.write(format([goItself(), ...goModules("./server/cmd/stepwell"), ...bundled]));
}
