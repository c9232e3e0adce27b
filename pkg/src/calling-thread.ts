import type { Runtime } from "./runtime.js";

/** This much input is decoded in about the time that a worker takes to start. */
const TINY_JOB_BYTES = 1 << 20;
/** While the engine optimises the busy code, which takes it about this long, it keeps a processor to itself. */
const WARM_UP_MILLISECONDS = 200;
/** A job with more than this, in its files or in its units, is not done within the warm-up. */
const SMALL_JOB = { fileBytes: 10 << 20, unitBytes: 32 << 20 };

/** What is known so far of the size of a run. */
export interface Load {
  fileBytes: number;
  unitBytes: number;
  /** Whether it works on neighbouring points, which takes many times as long for each byte. */
  isTiled: boolean;
}

/** Runs units on the thread that calls the package, when that is faster than starting workers. */
export class CallingThread {
  readonly #runtime: Runtime;
  #spentMilliseconds = 0;
  #latestTurn = Promise.resolve();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  takes({ fileBytes, unitBytes, isTiled }: Load): boolean {
    if (!this.#runtime.mayBlock) return false;
    if (Math.max(fileBytes, unitBytes) <= TINY_JOB_BYTES) return true;
    // With two processors there is none free for a worker until the warm-up is over.
    const isWarmingUp = this.#runtime.processors <= 2 && this.#spentMilliseconds < WARM_UP_MILLISECONDS;
    return isWarmingUp && !isTiled && fileBytes <= SMALL_JOB.fileBytes && unitBytes <= SMALL_JOB.unitBytes;
  }

  /** Calls `work` after all earlier work, and lets timers and messages through in between. */
  async inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    await (this.#latestTurn = this.#latestTurn.then(() => this.#runtime.yieldIfBusy()));
    const start = performance.now();
    try {
      return work();
    } finally {
      this.#spentMilliseconds += performance.now() - start;
    }
  }
}
