import type { Progress } from "../generated/types.js";
import { toChunk } from "./chunks.js";
import { Dispatcher } from "./dispatcher.js";
import { type CoreError, SwatheError, abortError } from "./error.js";
import type { RegisteredHook } from "./hook.js";
import { type Exports, Instance } from "./instance.js";
import { Modules } from "./modules.js";
import { Pool } from "./pool.js";
import type { RegisteredReader } from "./reader.js";
import type { Folder, Output, Runtime } from "./runtime.js";
import { type PluginDocument, Session } from "./session.js";
import { Given } from "./given.js";
import { type HookCall, type Source, resolveSources } from "./sources.js";

/** Past this, each worker's memory buys little speed: one driver has to feed them all. */
const DEFAULT_WORKERS_AT_MOST = 16;
export const WORKERS_AT_MOST = 256;

/** Options that stay on the JavaScript side. */
export interface HostOptions {
  /** Cancels the run, which then fails with the code `cancelled` and leaves no output. */
  signal?: AbortSignal;
  /** Called as files are opened, points read and tiles written. */
  onProgress?: (progress: Progress) => void;
  /** Takes each line that `pipe`, `list` or `xyz-write` prints. Default: `console.log`. */
  onLine?: (line: string) => void;
  /** How many workers to use. It never changes the result. Default: one for each processor, up to 16. */
  workers?: number;
  /** HTTP headers. They are sent only to the origins of the URLs that are given as sources. */
  headers?: Record<string, string> | Iterable<[string, string]>;
  /** Makes the requests, in place of Node's `http` or the global `fetch`. Proxies are then its affair. */
  fetch?: typeof fetch;
  /** All that a `File`, a `Blob` or bytes may refer to. In a browser they are also the run's folder, which sources, recipes and hooks can name. */
  files?: readonly File[] | FileList;
}

export interface Request {
  action:
    | `${"catalog" | "export" | "split"} ${string}`
    | `zonal${"" | " asset" | " sources" | " results"}`
    | "schema"
    | "explain"
    | "run"
    | "stream"
    | "windows"
    | "info"
    | "scan"
    | "index";
  source: Source;
  options: HostOptions;
  hooks: HookCall[];
  recipe?: { words: readonly string[] } | { text: string } | { document: object };
  /** Hooks for this request alone. */
  functions?: RegisteredHook[];
  /** The core's job as JSON text, in place of all that is above but the host's options. */
  job?: string;
  /** Whether the user agrees to a large fetch. It is called from wasm, so it must not throw. */
  confirm?: (what: string) => boolean;
}

export interface Outcome {
  result: unknown;
  /** The same, as the core wrote it. */
  json: string;
  /** The files that hooks were asked for, and not downloads. */
  outputs: Record<string, Output>;
}

/** Runs requests on one runtime. */
export class Engine {
  readonly readers: RegisteredReader[] = [];
  readonly hooks: RegisteredHook[] = [];
  readonly documents: PluginDocument[] = [];
  readonly #runtime: Runtime;
  readonly #pool: Pool;
  readonly #modules: Modules;
  #instance: Instance | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#modules = new Modules(runtime);
    this.#pool = new Pool(runtime, () => this.#modules.load("main"));
  }

  async #fitInstance(): Promise<Instance> {
    const module = await this.#modules.load("main");
    if (this.#instance?.isFit) return this.#instance;
    return (this.#instance = this.#runtime.mayBlock ? Instance.now(module) : await Instance.start(module));
  }

  /** The calling thread's instance. */
  async exports(): Promise<Exports> {
    return (await this.#fitInstance()).exports;
  }

  /** Calls an export that needs no host, and answers in JSON. */
  async answer<Answer>(ask: (exports: Exports) => string): Promise<Answer> {
    const instance = await this.#fitInstance();
    return JSON.parse(call(instance, () => ask(instance.exports))) as Answer;
  }

  /** What the core is to call a source. */
  pathOf(source: string | URL, { files }: HostOptions): string {
    return this.#runtime.openFolder(files).pathOf(source);
  }

  /** Runs a request that streams nothing. */
  async complete(request: Request): Promise<Outcome> {
    return (await this.execute(request).next()).value as Outcome;
  }

  /** Yields the request's chunks, and returns its outcome. Ending it early cancels the run. */
  async *execute(request: Request): AsyncGenerator<object, Outcome, void> {
    const { action, source, options, hooks, recipe, functions = [], confirm } = request;
    const {
      signal,
      onProgress,
      onLine = console.log,
      fetch,
      files,
      headers,
      workers = this.#defaultWorkers(),
      ...forCore
    } = options;
    if (!Number.isInteger(workers) || workers < 1 || workers > WORKERS_AT_MOST) {
      throw new SwatheError(
        "invalid_argument",
        `\`workers\` must be a whole number from 1 to ${WORKERS_AT_MOST}`,
      );
    }
    const folder = this.#runtime.openFolder(files);
    const given = new Given(files ?? [], folder.isTransient);
    const inputs = resolveSources(source, folder, given);
    const job =
      request.job ??
      JSON.stringify(
        { inputs, options: { ...forCore, headers: byName(headers) }, hooks, recipe },
        (_, value) => plain(value, folder),
      );

    const instance = await this.#fitInstance();
    const session = new Session(
      this.#runtime,
      new Dispatcher(this.#pool, this.#modules, workers, {
        decodes: action !== "info",
        mayDecodeHere: this.#runtime.mayBlock,
      }),
      {
        folder,
        given,
        readers: [...this.readers],
        hooks: [...this.hooks, ...functions],
        documents: [...this.documents],
        confirm,
        network: this.#runtime.connect(fetch),
      },
    );
    const driver = call(instance, () => new instance.exports.Driver(session, action, job));
    const wake = () => session.wake();
    signal?.addEventListener("abort", wake);
    try {
      for (;;) {
        // A run whose last output is going into place has succeeded, and it is too late to cancel.
        if (signal?.aborted && !session.isCommitting) throw abortError(signal);
        const result = call(instance, () => driver.poll(), session.hookFailure);
        const lacksRest = instance.exports.hasMissedRest();
        session.polled();
        for (const event of session.events.splice(0)) {
          if ("progress" in event) onProgress?.(event.progress);
          else if ("line" in event && action === "zonal results") yield JSON.parse(event.line) as object;
          else if ("line" in event) onLine(event.line);
          else yield toChunk(event.chunk, event.origin);
        }
        if (result !== undefined) return outcomeOf(result, folder);
        if (lacksRest) {
          const rest = await unlessAborted(this.#modules.load("rest"), signal);
          if (rest) call(instance, () => instance.addRest(rest));
        }
        if (!signal?.aborted || session.isCommitting) await session.woken();
        await this.#runtime.takeTurn();
      }
    } finally {
      signal?.removeEventListener("abort", wake);
      if (!instance.trapped) driver.free();
      await session.close();
      if (instance === this.#instance && !instance.isFit) this.#instance = undefined;
    }
  }

  #defaultWorkers(): number {
    return Math.min(this.#runtime.processors, DEFAULT_WORKERS_AT_MOST);
  }
}

/** Gives nothing as soon as the signal is aborted, since a download can take long. */
function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    void promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}

const drained = new WeakMap<object, object>();

/** An iterator gives its headers once, and a stream or a zonal job may run many times. */
function byName(headers: HostOptions["headers"]): unknown {
  if (!(Symbol.iterator in Object(headers))) return headers;
  const pairs = headers as Iterable<[string, string]>;
  const named = drained.get(pairs) ?? Object.fromEntries(pairs);
  if ("next" in Object(pairs)) drained.set(pairs, named);
  return named;
}

/** JSON would drop these or make them null, and the core could then not name the mistake. */
function plain(value: unknown, folder: Folder): unknown {
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return Number(value);
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (typeof value === "string" && value.startsWith("file:/")) return folder.pathOf(value);
  return ArrayBuffer.isView(value) || value instanceof Set ? [...(value as Iterable<unknown>)] : value;
}

function outcomeOf(json: string, folder: Folder): Outcome {
  const result: unknown = JSON.parse(json);
  const { outputs: names = [] } = Object(result) as { outputs?: string[] };
  const outputs = names.map((name) => [name, folder.handOver(name)] as const);
  return {
    result,
    json,
    outputs: Object.fromEntries(outputs.filter((pair): pair is [string, Output] => !!pair[1])),
  };
}

/** Calls into wasm, which throws its own errors as JSON text. Anything else is a trap. */
function call<T>(instance: Instance, enter: () => T, hookFailure?: { cause: unknown }): T {
  if (instance.trapped)
    throw new SwatheError("internal", "the WebAssembly instance failed during another run");
  try {
    return enter();
  } catch (cause) {
    if (typeof cause === "string") {
      const [{ code, message: reason, file, remedies }, advice] = JSON.parse(cause) as [CoreError, string];
      const details = { file, reason, remedies, ...(code === "hook_failed" && hookFailure) };
      throw new SwatheError(code, advice, details);
    }
    instance.trapped = true;
    throw new SwatheError("internal", `the run failed, perhaps for lack of memory (${String(cause)})`, {
      cause,
    });
  }
}
