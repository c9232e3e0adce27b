import { readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { Worker } from "node:worker_threads";

import type { Folder, Runtime } from "../../pkg/src/runtime.js";
import { inspect, list, pathOf, read, yieldIfBusy } from "./files.js";
import { connect } from "./network.js";
import { createNew, isReadOnly, openInPlace, remove, rename, scratch } from "./open-file.js";
import { privateFolder } from "./private-folder.js";
import { execute } from "./program.js";

/** A smaller module is compiled at once, in a millisecond or two. */
const DIRECT_MODULE_BYTES = 2 << 20;

const disk: Folder = {
  isTransient: false,
  isWindows: process.platform === "win32",
  pathOf,
  inspect,
  list,
  read: (location, start, _end, buffer) => read(location, start, buffer()),
  createNew,
  isReadOnly,
  createFolder: async (path) => void (await mkdir(path, { recursive: true })),
  openInPlace,
  rename,
  remove,
  scratch,
  handOver: (name) => resolve(name),
  close: () => Promise.resolve(),
};

export const runtime: Runtime = {
  compile(url) {
    const bytes = readFileSync(url);
    // Node ends a compilation in the background only once the optimiser, which shares those threads, has no work left.
    return bytes.length < DIRECT_MODULE_BYTES
      ? Promise.resolve(new WebAssembly.Module(bytes))
      : WebAssembly.compile(bytes);
  },
  processors: availableParallelism(),
  startWorker(onReply, onDeath) {
    // The parent's flags would load its hooks into every worker, and `--input-type` stops one starting.
    const worker = new Worker(new URL("./node-worker.cjs", import.meta.url), { execArgv: [] });
    worker.on("message", onReply).on("error", onDeath);
    worker.on("exit", (status) => onDeath(`it exited with status ${status}`));
    return {
      post: (request, transfer) => worker.postMessage(request, transfer),
      keepAlive: (keeps) => (keeps ? worker.ref() : worker.unref()),
      stop: () => void worker.terminate(),
    };
  },
  mayBlock: true,
  yieldIfBusy,
  openFolder: () => disk,
  privateFolder,
  connect,
  execute,
  variable: (name) => process.env[name],
};
