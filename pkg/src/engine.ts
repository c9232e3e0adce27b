import type { Action } from "../generated/action.js";
import { CallingThread } from "./calling-thread.js";
import { toChunk } from "./chunks.js";
import { Dispatcher } from "./dispatcher.js";
import { SwatheError, abortError, isCoreFailure } from "./error.js";
import type { RegisteredHook } from "./hook.js";
import { type Exports, Instance } from "./instance.js";
import { MemoryFiles } from "./memory-files.js";
import { Pool } from "./pool.js";
import type { RegisteredReader } from "./reader.js";
import { type CommandTask, type HostOptions, type Outcome, type Request, jobText } from "./request.js";
import type { Folder, Output, PrivateFolder, Runtime } from "./runtime.js";
import { type PluginDocument, Session } from "./session.js";
import { WasmModules } from "./wasm-modules.js";

/** Past this, each worker's memory buys little speed: one driver has to feed them all. */
const DEFAULT_WORKERS_AT_MOST = 16;
export const WORKERS_AT_MOST = 256;
const FORESEEN_INPUTS = 16;

/** In a browser each run has a folder of its own already, and an output is a `File`. */
const OF_BLOBS: PrivateFolder = {
  outdir: undefined,
  bytes: async (output) => new Uint8Array(await (output as Blob).arrayBuffer()),
  stream: (output) => Promise.resolve((output as Blob).stream()),
  remove: () => Promise.resolve(),
};

type Driver = InstanceType<Exports["Driver"]>;

/** A few fields of the core's `Job`. */
interface JobOutline {
  inputs?: { path: string }[];
  recipe?: { words?: string[] } | null;
  options?: { memory?: unknown };
}

/** Runs requests on one runtime. */
export class Engine {
  readonly readers: RegisteredReader[] = [];
  readonly hooks: RegisteredHook[] = [];
  readonly documents: PluginDocument[] = [];
  readonly modules: WasmModules;
  readonly #runtime: Runtime;
  readonly #pool: Pool;
  readonly #thread: CallingThread;
  #instance: Instance | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.modules = new WasmModules(runtime);
    this.#pool = new Pool(runtime, this.modules);
    this.#thread = new CallingThread(runtime);
  }

  /** The exports of the calling thread's instance. */
  async exports(): Promise<Exports> {
    return (await this.#usableInstance()).exports;
  }

  /** Calls an export that needs no host and has no effects. It is called again if it has stopped at a seam. */
  async call<Answer>(ask: (exports: Exports) => unknown): Promise<Answer> {
    for (;;) {
      const instance = await this.#usableInstance();
      try {
        return callWasm(instance, () => ask(instance.exports)) as Answer;
      } catch (error) {
        const missed = !instance.trapped && instance.missedParts();
        if (!missed) throw error;
        const parts = await this.modules.loadParts(missed);
        callWasm(instance, () => instance.addParts(parts));
      }
    }
  }

  /** The path or URL by which the core knows a source. */
  pathOf(source: string | URL, { files }: HostOptions): string {
    return this.#runtime.openFolder(files).pathOf(source);
  }

  /** Where the outputs of one run go, for a caller that wants their contents. */
  async privateFolder(): Promise<PrivateFolder> {
    return (await this.#runtime.privateFolder?.()) ?? OF_BLOBS;
  }

  /** Runs a request that streams nothing. */
  async complete<A extends Action>(request: Request<A>): Promise<Outcome<A>> {
    return (await this.execute(request).next()).value as Outcome<A>;
  }

  /** Yields the request's chunks, and returns its outcome. Ending it early cancels the run. */
  execute<A extends Action>(request: Request<A>): AsyncGenerator<object, Outcome<A>, void> {
    return this.#drive(request, (driver, folder) => {
      const result = driver.result() as Outcome<A>["result"];
      return { result, outputs: outputsOf(result, folder) };
    });
  }

  /** Runs a task of the command line, and returns its result as JSON text. */
  async completeTask(task: CommandTask): Promise<string> {
    return (await this.#drive(task, (driver) => driver.resultJson()).next()).value as string;
  }

  /** Polls a driver to its end. Between polls, with no wasm on the stack, it passes events on to the user. */
  async *#drive<Result>(
    request: Request | CommandTask,
    finish: (driver: Driver, folder: Folder) => Result,
  ): AsyncGenerator<object, Result, void> {
    const { action, options } = request;
    const { signal, onProgress, onLine = console.log, files } = options;
    const dispatcher = this.#dispatcherFor(action, options);
    const folder = this.#runtime.openFolder(files);
    const memoryFiles = new MemoryFiles(files ?? [], folder.isTransient);
    const isTask = "job" in request;
    const job = isTask ? request.job : jobText(request, folder, memoryFiles);

    const session = new Session(this.#runtime, dispatcher, {
      folder,
      memoryFiles,
      readers: [...this.readers],
      hooks: [...this.hooks, ...(isTask ? [] : (request.functions ?? []))],
      documents: [...this.documents],
      confirm: isTask ? request.confirm : undefined,
      network: this.#runtime.connect(options.fetch),
    });
    const [instance] = await Promise.all([this.#usableInstance(), this.#foresee(session, action, job)]);
    const driver = callWasm(instance, () => new instance.exports.Driver(session, action, job));
    const wake = () => session.wake();
    signal?.addEventListener("abort", wake);
    try {
      await memoryFiles.receiveStreams(this.#runtime, signal);
      for (;;) {
        // A run whose last output is going into place has succeeded, and it is too late to cancel.
        if (signal?.aborted && !session.isCommitting) throw abortError(signal);
        const isDone = callWasm(instance, () => driver.poll(), session.hookFailure);
        const missed = instance.missedParts();
        session.polled();
        for (const event of session.events.splice(0)) {
          if ("progress" in event) onProgress?.(event.progress);
          else if ("chunk" in event) yield toChunk(event.chunk, event.origin);
          else if (action.type === "zonalResults") yield JSON.parse(event.line) as object;
          else onLine(event.line);
        }
        if (isDone) return callWasm(instance, () => finish(driver, folder));
        const parts = missed && (await unlessAborted(this.modules.loadParts(missed), signal));
        if (parts) callWasm(instance, () => instance.addParts(parts));
        if (!signal?.aborted || session.isCommitting) await session.woken();
        await this.#runtime.yieldIfBusy();
      }
    } finally {
      signal?.removeEventListener("abort", wake);
      if (!instance.trapped) driver.free();
      await session.close();
      if (instance === this.#instance && !instance.isUsable) this.#instance = undefined;
    }
  }

  /** Looks at the first inputs before the core does, so that any workers start while the module compiles. */
  async #foresee(session: Session, action: Action, job: string): Promise<void> {
    if (this.#instance || !["run", "info", "index"].includes(action.type)) return;
    const { inputs = [], recipe, options } = JSON.parse(job) as JobOutline;
    // Only the core knows how many workers fit in a given memory.
    if (options?.memory !== undefined) return;
    const paths = [...inputs.map(({ path }) => path), ...(recipe?.words ?? [])].slice(0, FORESEEN_INPUTS);
    // The core reports whatever is wrong with an input.
    await Promise.allSettled(paths.map((path) => session.inspect(path)));
  }

  #dispatcherFor(action: Action, options: HostOptions): Dispatcher {
    const { workers = Math.min(this.#runtime.processors, DEFAULT_WORKERS_AT_MOST) } = options;
    if (!Number.isInteger(workers) || workers < 1 || workers > WORKERS_AT_MOST) {
      throw new SwatheError(
        "invalid_argument",
        `\`workers\` must be a whole number from 1 to ${WORKERS_AT_MOST}`,
      );
    }
    const decodes = action.type !== "info" || action.scan;
    return new Dispatcher(this.#pool, this.modules, this.#thread, { workers, decodes });
  }

  async #usableInstance(): Promise<Instance> {
    const module = await this.modules.main();
    if (this.#instance?.isUsable) return this.#instance;
    this.#instance = this.#runtime.mayBlock ? Instance.createSync(module) : await Instance.create(module);
    return this.#instance;
  }
}

/** Resolves to `undefined` as soon as the signal is aborted, since a download can take long. */
function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    void promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}

/** Each output under the name that its hook was given, without the run's `outdir`. */
function outputsOf(result: unknown, folder: Folder): Record<string, Output> {
  const { outputs: paths = [], outdir } = Object(result) as { outputs?: string[]; outdir?: string };
  const prefix = outdir?.replace(/[/\\]+$/, "");
  const isInside = (path: string) => path.startsWith(`${prefix}/`) || path.startsWith(`${prefix}\\`);
  const outputs: Record<string, Output> = {};
  for (const path of paths) {
    const value = folder.handOver(path);
    if (!value) continue;
    const name = prefix !== undefined && isInside(path) ? path.slice(prefix.length + 1) : path;
    // The path that the summary lists finds it too, but is not listed a second time.
    const property = { value, writable: true, configurable: true };
    Object.defineProperties(outputs, { [path]: property, [name]: { ...property, enumerable: true } });
  }
  return outputs;
}

/** Calls into wasm, and turns what it throws into a `SwatheError`. Anything but an error of Swathe's is a trap. */
function callWasm<T>(instance: Instance, enter: () => T, hookFailure?: { cause: unknown }): T {
  if (instance.trapped)
    throw new SwatheError("internal", "the WebAssembly instance failed during another run");
  try {
    return enter();
  } catch (cause) {
    if (isCoreFailure(cause)) {
      const { code, message: reason, file, remedies } = cause.error;
      const details = { file, reason, remedies, ...(code === "hook_failed" && hookFailure) };
      throw new SwatheError(code, cause.advice, details);
    }
    if (cause instanceof SwatheError) throw cause;
    instance.trapped = true;
    throw new SwatheError("internal", `the run failed, perhaps for lack of memory (${String(cause)})`, {
      cause,
    });
  }
}
