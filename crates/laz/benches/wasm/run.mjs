// Runs the WebAssembly benchmark that `scripts/bench laz` has built: `node run.mjs FOLDER [SURVEY]`.
import { copyFileSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, filter = ""] = process.argv.slice(2);
const built = (suffix) => resolve(folder, `wasm_bench${suffix}`);
copyFileSync(built(".js"), built(".mjs"));

const { default: bindings } = await import(pathToFileURL(built(".mjs")));
const bench = bindings();
bench.initSync({ module: new WebAssembly.Module(readFileSync(built("_bg.wasm"))) });
bench.run(filter, {
  read: (survey) => readFileSync(resolve("../shared/corpus/points", survey)),
  milliseconds: () => performance.now(),
  print: console.log,
});
