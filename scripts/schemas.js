// The JSON Schemas of every option and result, as the built wasm modules give them.
import { readFile, readdir } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const inPackage = (path) => new URL(`../pkg/${path}`, import.meta.url);
const compile = async (path) => WebAssembly.compile(await readFile(inPackage(path)));

const entryPoints = [fileURLToPath(inPackage("src/instance.ts"))];
const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
const { Instance } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

const instance = Instance.createSync(await compile("generated/swathe_wasm_bg.wasm"));
for (const file of await readdir(inPackage("generated/parts")))
  instance.addParts([[file.replace(".wasm", ""), await compile(`generated/parts/${file}`)]]);

export const { hooks, modules, readers, definitions, action } = instance.exports.schemas();
