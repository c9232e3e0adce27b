import bindings from "../generated/swathe_batch_wasm.js";
import { abortError } from "./error.js";
import type { WasmModules } from "./wasm-modules.js";

const MOST_WORKERS = 2 ** 29;

export type Policy = "raise" | "return";

export interface BatchOptions<P extends Policy = Policy> {
  /** The most tasks at once. Default: 8. */
  maxWorkers?: number;
  /** `raise` throws a task's error, and `return` puts a `BatchFailure` in its result's place. Default: `raise`. */
  errors?: P;
  /** Ends the run at once, under either policy. So does a task that throws an `AbortError`. */
  signal?: AbortSignal;
}

/** A task that failed. Its text is its error's. */
export class BatchFailure<Item = unknown> {
  constructor(
    /** The task's input. */
    readonly item: Item,
    /** The very value that was thrown. */
    readonly error: unknown,
  ) {}

  toString(): string {
    return String(this.error);
  }

  toJSON(): string {
    return this.toString();
  }
}

/** A task's result or, under the policy `return`, its failure. */
export type Settled<Item, Value, P extends Policy> = P extends "return" ? Value | BatchFailure<Item> : Value;

export type Inputs<Item> = Iterable<Item> | AsyncIterable<Item>;
export type Compute<Item, Value> = (item: Item, position: number) => Value | PromiseLike<Value>;

type Exports = ReturnType<typeof bindings>;
type BatchWindow = InstanceType<Exports["BatchWindow"]>;
type Step = ReturnType<BatchWindow["step"]>;

interface Slot<Item, Value> {
  item: Item;
  result: Value | BatchFailure<Item> | undefined;
}

let modules: WasmModules;
let instance: Exports | undefined;

export function runBatchesOn(runtimesModules: WasmModules): void {
  modules = runtimesModules;
}

/** The one instance of `crates/batch-wasm`, which all batches share. */
async function batchExports(): Promise<Exports> {
  const module = await modules.batch();
  if (!instance) {
    const exports = bindings();
    exports.initSync({ module });
    instance = exports;
  }
  return instance;
}

/** Carries out what the core's executor decides, and holds the values that it orders. */
export class BatchRun<Item, Value> {
  /** Each input, from when it is pulled until its result is delivered. A stream reuses the slots as a ring. */
  readonly slots: (Slot<Item, Value> | undefined)[] = [];
  exports: Exports | undefined;
  readonly #inputs: Inputs<Item>;
  readonly #compute: Compute<Item, Value>;
  readonly #options: Required<Omit<BatchOptions, "signal">> & BatchOptions;
  #window: BatchWindow | undefined;
  /** The iterator of the inputs, until it ends or throws. */
  #iterator: Iterator<Item> | AsyncIterator<Item> | undefined;
  #isPulling = false;
  #isStopped = false;
  #pulled = 0;
  #ringSize = 2 ** 30;
  #onWake: (() => void) | undefined;

  constructor(
    inputs: Inputs<Item>,
    compute: Compute<Item, Value>,
    { maxWorkers = 8, errors = "raise", ...others }: BatchOptions,
  ) {
    if (!Number.isInteger(maxWorkers)) throw new TypeError("`maxWorkers` must be a whole number");
    if (maxWorkers < 1) throw new RangeError("`maxWorkers` must be at least 1");
    if (!["raise", "return"].includes(errors)) throw new RangeError('`errors` must be "raise" or "return"');
    if (typeof compute !== "function") throw new TypeError("a batch needs a function to call");
    [this.#inputs, this.#compute, this.#options] = [inputs, compute, { maxWorkers, errors, ...others }];
  }

  stop(): void {
    this.#isStopped = true;
    this.#window?.stop();
    this.#wake();
  }

  /** An eager run yields nothing, and leaves everything in `slots`. */
  async *results(isEager: boolean): AsyncGenerator<Value | BatchFailure<Item>, void, void> {
    const { maxWorkers, errors, signal } = this.#options;
    this.exports = await batchExports();
    if (this.#isStopped) return;
    // One more slot is for an input that is supplied while the oldest result is on its way out.
    if (!isEager) this.#ringSize = Math.min(maxWorkers + 1, this.#ringSize);
    const window = (this.#window = new this.exports.BatchWindow(
      Math.min(maxWorkers, MOST_WORKERS),
      errors === "raise",
      isEager,
    ));
    signal?.addEventListener("abort", this.#wake);
    const { Pull, Wait, Deliver, End, Throw } = this.exports.BatchStep;
    let step: Step = Wait;
    try {
      for (let delivered = 0; (step = this.#advance(window, Pull)) !== End;) {
        if (step === Throw) throw (this.slots[window.thrown % this.#ringSize]?.result as BatchFailure).error;
        if (step === Wait) await this.#woken();
        if (step !== Deliver || isEager) continue;
        const result = this.slots[delivered % this.#ringSize]?.result as Value;
        this.slots[delivered++ % this.#ringSize] = undefined;
        yield result;
      }
    } finally {
      this.stop();
      // A consumer that left early still waits for the work in flight.
      while (!signal?.aborted && step !== End && step !== Throw) {
        if ((step = this.#advance(window, Pull)) === Wait) await this.#woken();
      }
      signal?.removeEventListener("abort", this.#wake);
      this.#window = undefined;
      window.free();
      if (!isEager) this.slots.length = 0;
      // An input that may never come must not hold up the end.
      const returning = Promise.resolve(this.#iterator?.return?.());
      await (this.#isPulling ? void returning.catch(() => undefined) : returning);
    }
  }

  /** Pulls inputs and begins tasks, until there is another kind of step. */
  #advance(window: BatchWindow, pull: Step): Step {
    for (;;) {
      if (this.#options.signal?.aborted) throw abortError(this.#options.signal);
      const step = window.step();
      if (step !== pull) return step;
      this.#pull();
    }
  }

  #pull(): void {
    const inputs = this.#inputs;
    try {
      const isAsync = Symbol.asyncIterator in Object(inputs);
      this.#iterator ??= isAsync
        ? (inputs as AsyncIterable<Item>)[Symbol.asyncIterator]()
        : (inputs as Iterable<Item>)[Symbol.iterator]();
      const next = this.#iterator.next();
      if (!isAsync) return this.#supply(next as IteratorResult<Item>);
      this.#isPulling = true;
      Promise.resolve(next).then(this.#supply).catch(this.#supplyError);
    } catch (error) {
      this.#supplyError(error);
    }
  }

  readonly #supply = ({ done = false, value }: { done?: boolean | undefined; value: Item }): void => {
    if (done) this.#iterator = undefined;
    this.#isPulling = false;
    if (this.#window?.supply(this.#pulled, done, false)) this.#begin(value, this.#pulled++);
    this.#wake();
  };

  readonly #supplyError = (error: unknown): void => {
    [this.#iterator, this.#isPulling] = [undefined, false];
    this.slots[this.#pulled % this.#ringSize] = {
      item: undefined as Item,
      result: new BatchFailure(undefined as Item, error),
    };
    this.#window?.supply(this.#pulled, false, true);
    this.#wake();
  };

  #begin(item: Item, position: number): void {
    const slot: Slot<Item, Value> = (this.slots[position % this.#ringSize] = { item, result: undefined });
    const fail = (error: unknown) => {
      slot.result = new BatchFailure(item, error);
      this.#settle(position, true, (error as Error | undefined)?.name === "AbortError");
    };
    try {
      Promise.resolve(this.#compute(item, position)).then((result) => {
        slot.result = result;
        this.#settle(position, false, false);
      }, fail);
    } catch (error) {
      fail(error);
    }
  }

  #settle(position: number, hasThrown: boolean, isAbort: boolean): void {
    this.#window?.settle(position, hasThrown, isAbort);
    this.#wake();
  }

  readonly #wake = (): void => {
    this.#onWake?.();
    this.#onWake = undefined;
  };

  #woken(): Promise<void> {
    return new Promise((resolve) => (this.#onWake = resolve));
  }
}
