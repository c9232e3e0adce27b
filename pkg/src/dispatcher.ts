import { type Client, type Pool, workerFailed } from "./pool.js";
import type { UnitRequest, UnitResult } from "./runtime.js";
import { serve } from "./worker.js";

/** This much input is decoded in about the time that a worker takes to start. */
const SMALL_JOB_BYTES = 1 << 20;

/** Sends one run's units to the pool or, for a job too small to repay a worker's start, runs them here. */
export class Dispatcher implements Client {
  /** As many as the run has memory for. */
  mostWorkers = Infinity;
  readonly #workers: number;
  readonly #pool: Pool;
  readonly #module: WebAssembly.Module;
  readonly #decodes: boolean;
  readonly #smallJobBytes: number;
  #here: ReturnType<typeof serve> | undefined;
  #expectedBytes = 0;
  #runBytes = 0;

  constructor(
    pool: Pool,
    module: WebAssembly.Module,
    workers: number,
    { decodes, mayDecodeHere }: { decodes: boolean; mayDecodeHere: boolean },
  ) {
    this.#workers = workers;
    this.#pool = pool;
    this.#module = module;
    this.#decodes = decodes;
    this.#smallJobBytes = mayDecodeHere ? SMALL_JOB_BYTES : -1;
  }

  get workers(): number {
    return Math.min(this.#workers, this.mostWorkers);
  }

  /** Notes the size of an input. */
  expect(bytes: number): void {
    this.#expectedBytes += bytes;
    if (this.#decodes && this.#expectedBytes > this.#smallJobBytes && this.#pool.isCold)
      this.#pool.warm(this);
  }

  async run(request: UnitRequest): Promise<UnitResult> {
    this.#runBytes += request.input.length;
    if (!this.#pool.isCold || this.#runBytes > this.#smallJobBytes) return this.#pool.run(this, request);
    // The caller is wasm, which should return first.
    await Promise.resolve();
    const reply = (this.#here ??= serve(this.#module))(request);
    if ("failure" in reply) throw workerFailed(reply.failure);
    return reply.result;
  }

  /** Drops the units that no worker has yet. */
  withdraw(): void {
    this.#pool.withdraw(this);
  }
}
