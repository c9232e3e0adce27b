import type { Runtime, WorkerReply } from "../../pkg/src/runtime.js";
import { yielder } from "../../pkg/src/event-loop.js";
import { CACHE, RunFolder } from "./folder.js";

const VARIABLES = new Map([
  ["XDG_CACHE_HOME", CACHE],
  ["SWATHE_SIDECARS", "cache"],
  // A page tells no third party where its user's data lies, unless a run says that it may.
  ["SWATHE_FETCH_GRIDS", "false"],
]);

export const runtime: Runtime = {
  compile,
  processors: globalThis.navigator?.hardwareConcurrency ?? 1,
  startWorker(onReply, onDeath) {
    // Bundlers find the worker only by this very expression.
    const worker = new Worker(new URL("./web-worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<WorkerReply>) => onReply(data);
    worker.onmessageerror = () => onDeath("its reply was lost");
    worker.onerror = (event) => {
      event.preventDefault();
      onDeath(event.message || "its script could not be loaded");
    };
    return {
      post: (request, transfer) => worker.postMessage(request, transfer),
      keepAlive: () => undefined,
      stop: () => worker.terminate(),
    };
  },
  mayBlock: false,
  yieldIfBusy: yielder(nextTask),
  openFolder: (files) => new RunFolder(files ?? []),
  connect: (send = globalThis.fetch) => ({
    fetch: (url, init) => send(url, init),
    pageOrigin: String(globalThis.origin),
  }),
  variable: (name) => VARIABLES.get(name),
};

async function compile(url: URL): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.pathname} answered HTTP ${response.status}`);
  // Only a reply of this type may be compiled as it arrives, and then have its machine code cached.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** Unlike a timer, a message is not slowed in a hidden tab. */
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = resolve)).finally(() => port1.close());
}
