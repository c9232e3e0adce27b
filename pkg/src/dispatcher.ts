import type { CallingThread } from "./calling-thread.js";
import { type Client, type Pool, workerFailed } from "./pool.js";
import type { Entry, UnitOutcome, UnitRequest, UnitResult } from "./runtime.js";
import type { WasmModules } from "./wasm-modules.js";
import { unitRunner } from "./worker.js";

/** Sends one run's units to the pool or, for a job too small to be worth a worker, runs them on this thread. */
export class Dispatcher implements Client {
  /** The most workers that the run has memory for. */
  mostWorkers = Infinity;
  readonly #workers: number;
  readonly #pool: Pool;
  readonly #modules: WasmModules;
  readonly #thread: CallingThread;
  readonly #decodes: boolean;
  readonly #sizes = new Map<string, number>();
  readonly #load = { fileBytes: 0, unitBytes: 0, isTiled: false };
  #runHere: ReturnType<typeof unitRunner> | undefined;
  #isWithdrawn = false;

  constructor(
    pool: Pool,
    modules: WasmModules,
    thread: CallingThread,
    { workers, decodes }: { workers: number; decodes: boolean },
  ) {
    this.#workers = workers;
    this.#pool = pool;
    this.#modules = modules;
    this.#thread = thread;
    this.#decodes = decodes;
  }

  get workers(): number {
    return Math.min(this.#workers, this.mostWorkers);
  }

  /** Notes an input, so that workers can be started before the first unit. */
  expect({ location, size }: Entry): void {
    if (!this.#decodes || this.#isWithdrawn || !this.#pool.isCold) return;
    this.#load.fileBytes += size - (this.#sizes.get(location) ?? 0);
    this.#sizes.set(location, size);
    if (!this.#thread.takes(this.#load)) this.#pool.warm(this);
  }

  async run(request: UnitRequest): Promise<UnitResult> {
    this.#load.unitBytes += request.input.length;
    this.#load.isTiled ||= request.kind === "sort-into-tiles";
    for (;;) {
      const outcome = await this.#send(request);
      if ("result" in outcome) return outcome.result;
      await this.#modules.loadParts(outcome.lacks);
      request = outcome.returned;
    }
  }

  async #send(request: UnitRequest): Promise<UnitOutcome> {
    if (!this.#isForHere) return this.#pool.run(this, request);
    // Awaiting also lets the caller, which is wasm, return before the unit runs.
    const module = await this.#modules.main();
    return this.#thread.inTurn(() => {
      if (this.#isWithdrawn) return new Promise<never>(() => {});
      if (!this.#isForHere) return this.#pool.run(this, request);
      const reply = (this.#runHere ??= unitRunner(module))({ ...request, parts: this.#modules.parts });
      if ("failure" in reply) throw workerFailed(reply.failure);
      return reply;
    });
  }

  get #isForHere(): boolean {
    return this.#pool.isCold && this.#thread.takes(this.#load);
  }

  /** Drops the units that have not begun. */
  withdraw(): void {
    this.#isWithdrawn = true;
    this.#pool.withdraw(this);
  }
}
