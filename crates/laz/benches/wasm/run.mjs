// Compares the decoder with the `laz` crate in WebAssembly: `node crates/laz/benches/wasm/run.mjs [SURVEY]`.
// The `cargo` on PATH needs the wasm32-unknown-unknown target.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("../../../..", import.meta.url));
const cargo = (...words) => execFileSync("cargo", words, { cwd: root, stdio: "inherit" });
const target = "wasm32-unknown-unknown";
const folder = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", target, "release/examples");
const built = (suffix) => resolve(folder, `wasm_bench${suffix}`);

cargo("build", "--quiet", "--release", "--target", target, "-p", "swathe-laz", "--example", "wasm_bench");
cargo("run", "--quiet", "-p", "swathe-bindgen", "--", built(".wasm"), folder);
copyFileSync(built(".js"), built(".mjs"));

const { default: bindings } = await import(pathToFileURL(built(".mjs")));
const bench = bindings();
bench.initSync({ module: new WebAssembly.Module(readFileSync(built("_bg.wasm"))) });
bench.run(process.argv[2] ?? "", {
  read: (survey) => readFileSync(resolve(root, "../shared/corpus/points", survey)),
  milliseconds: () => performance.now(),
  print: console.log,
});
