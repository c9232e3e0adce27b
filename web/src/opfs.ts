// The page's side of the worker that holds the OPFS handles, which only a worker can open.
import { SwatheError } from "../../pkg/src/error.js";
import type { Call, Operations, Outcome } from "./opfs-worker.js";

export interface OpfsFile {
  /** Transfers the buffer of `bytes`, so the caller cannot use it afterwards. */
  write(offset: number, bytes: Uint8Array): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array>;
  finish(): Promise<Blob>;
  /** Removes the file. It never fails, and may be repeated. */
  erase: () => Promise<void>;
}

/** The calls that await an answer. The worker answers them in order. */
const waiting: ((outcome: Outcome) => void)[] = [];
let worker: Worker | undefined;

/** Makes a file, or returns `undefined` where the page has no storage. */
export async function createInOpfs(): Promise<OpfsFile | undefined> {
  const name = await call("create", []);
  if (name === undefined) return undefined;
  return {
    write: (offset, bytes) => call("write", [name, offset, bytes], [bytes.buffer as ArrayBuffer]),
    read: (start, end) => call("read", [name, start, end]),
    finish: () => call("finish", [name]),
    erase: () => call("erase", [name]).catch(() => undefined),
  };
}

async function call<Name extends keyof Operations>(
  operation: Name,
  values: Parameters<Operations[Name]>,
  transfer: ArrayBuffer[] = [],
): Promise<Awaited<ReturnType<Operations[Name]>>> {
  (worker ??= start()).postMessage({ operation, values } satisfies Call, transfer);
  const outcome = await new Promise<Outcome>((resolve) => waiting.push(resolve));
  if ("failure" in outcome) throw new SwatheError("io", outcome.failure);
  return outcome.result as Awaited<ReturnType<Operations[Name]>>;
}

function start(): Worker {
  const started = new Worker(new URL("./web-disk.js", import.meta.url), { type: "module" });
  started.onmessage = ({ data }: MessageEvent<Outcome>) => waiting.shift()?.(data);
  started.onerror = (event) => {
    event.preventDefault();
    worker = undefined;
    waiting.splice(0).forEach((resolve) => resolve({ failure: "the worker that writes files failed" }));
  };
  return started;
}
