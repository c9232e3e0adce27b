import { mkdir, readFile } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";

import type { Runtime } from "../../pkg/src/runtime.js";
import { createAtomicFile, move, openInPlace, remove, writeWhole } from "./atomic-file.js";
import { inspect, list, pathOf, read } from "./files.js";
import { execute } from "./program.js";

export const nodeRuntime: Runtime = {
  compile: async () => WebAssembly.compile(await readFile(new URL("./swathe.wasm", import.meta.url))),
  processors: availableParallelism(),
  startWorker(onReply, onDeath) {
    // The parent's flags would load its hooks into every worker, and `--input-type` stops one starting.
    const worker = new Worker(new URL("./node-worker.cjs", import.meta.url), { execArgv: [] });
    worker.on("message", onReply).on("error", onDeath);
    worker.on("exit", (status) => onDeath(`it exited with status ${status}`));
    return {
      post: (request, transfer) => worker.postMessage(request, transfer),
      hold: (held) => (held ? worker.ref() : worker.unref()),
      stop: () => void worker.terminate(),
    };
  },
  pathOf,
  inspect,
  list,
  read,
  create: createAtomicFile,
  writeWhole,
  createFolder: async (path) => void (await mkdir(path, { recursive: true })),
  openInPlace,
  rename: move,
  remove,
  execute,
  variable: (name) => process.env[name],
  headers: { "user-agent": "swathe (Node.js)" },
  redirect: "manual",
  scratch: () => createAtomicFile(join(tmpdir(), "swathe-scratch"), false, 0o600),
};
