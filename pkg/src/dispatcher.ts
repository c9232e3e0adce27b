import type { WasmModules } from "./wasm-modules.js";
import { type Client, type Pool, workerFailed } from "./pool.js";
import type { UnitOutcome, UnitRequest, UnitResult } from "./runtime.js";
import { unitRunner } from "./worker.js";

/** This much input is decoded in about the time that a worker takes to start. */
const SMALL_JOB_BYTES = 1 << 20;

/** Sends one run's units to the pool or, for a job too small to be worth a worker, runs them on this thread. */
export class Dispatcher implements Client {
  /** The most workers that the run has memory for. */
  mostWorkers = Infinity;
  readonly #workers: number;
  readonly #pool: Pool;
  readonly #modules: WasmModules;
  readonly #decodes: boolean;
  readonly #smallJobBytes: number;
  #runHere: ReturnType<typeof unitRunner> | undefined;
  #expectedBytes = 0;
  #runBytes = 0;

  constructor(
    pool: Pool,
    modules: WasmModules,
    workers: number,
    { decodes, mayDecodeHere }: { decodes: boolean; mayDecodeHere: boolean },
  ) {
    this.#workers = workers;
    this.#pool = pool;
    this.#modules = modules;
    this.#decodes = decodes;
    this.#smallJobBytes = mayDecodeHere ? SMALL_JOB_BYTES : -1;
  }

  get workers(): number {
    return Math.min(this.#workers, this.mostWorkers);
  }

  /** Notes the size of an input, so that workers can be started before the first unit. */
  expect(bytes: number): void {
    this.#expectedBytes += bytes;
    if (this.#decodes && this.#expectedBytes > this.#smallJobBytes && this.#pool.isCold)
      this.#pool.warm(this);
  }

  async run(request: UnitRequest): Promise<UnitResult> {
    const outcome = await this.#send(request);
    if ("result" in outcome) return outcome.result;
    await this.#modules.loadParts(outcome.lacks);
    return this.run(outcome.returned);
  }

  async #send(request: UnitRequest): Promise<UnitOutcome> {
    this.#runBytes += request.input.length;
    if (!this.#pool.isCold || this.#runBytes > this.#smallJobBytes) return this.#pool.run(this, request);
    // Awaiting also lets the caller, which is wasm, return before the unit runs.
    const module = await this.#modules.main();
    const reply = (this.#runHere ??= unitRunner(module))({ ...request, parts: this.#modules.parts });
    if ("failure" in reply) throw workerFailed(reply.failure);
    return reply;
  }

  /** Drops the units that no worker has yet. */
  withdraw(): void {
    this.#pool.withdraw(this);
  }
}
