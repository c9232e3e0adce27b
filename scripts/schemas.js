// The JSON Schemas of every option and result, as the built wasm module gives them.
import { readFile } from "node:fs/promises";

import bindings from "../pkg/generated/swathe_wasm.js";

export const wasmPath = new URL("../pkg/generated/swathe_wasm_bg.wasm", import.meta.url);

const wasm = bindings();
wasm.initSync({ module: await WebAssembly.compile(await readFile(wasmPath)) });

export const { hooks, modules, readers, definitions } = JSON.parse(wasm.schemas());
