import { SwatheError } from "./error.js";
import type { Runtime, UnitOutcome, UnitRequest, WorkerHandle, WorkerReply } from "./runtime.js";
import type { WasmModules } from "./wasm-modules.js";

/** One unit running and one waiting, so that a worker never idles while a message crosses. */
const UNITS_PER_WORKER = 2;
const WARMED_WORKERS = 2;
const IDLE_MILLISECONDS = 10_000;

/** A run, which may use the first `workers` of the pool. */
export interface Client {
  readonly workers: number;
}

interface Pending {
  client: Client;
  request: UnitRequest;
  resolve(outcome: UnitOutcome): void;
  reject(error: SwatheError): void;
}

interface Worker {
  handle: WorkerHandle;
  ready: boolean;
  sent: Pending[];
  /** How many of the compiled parts it has been sent. */
  parts: number;
}

/** Carries units to workers, which all runs share. The core's executor decides what is asked for, and when. */
export class Pool {
  readonly #runtime: Runtime;
  readonly #modules: WasmModules;
  #workers: Worker[] = [];
  #queue: Pending[] = [];
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(runtime: Runtime, modules: WasmModules) {
    this.#runtime = runtime;
    this.#modules = modules;
  }

  get isCold(): boolean {
    return this.#workers.length === 0;
  }

  /** Starts workers while the driver is still opening files. */
  warm(client: Client): void {
    while (this.#workers.length < Math.min(client.workers, WARMED_WORKERS)) this.#start();
    this.#dispatch();
  }

  run(client: Client, request: UnitRequest): Promise<UnitOutcome> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ client, request, resolve, reject });
      this.#dispatch();
    });
  }

  /** Drops the client's units that no worker has yet. */
  withdraw(client: Client): void {
    this.#queue = this.#queue.filter((pending) => pending.client !== client);
    this.#dispatch();
  }

  #dispatch(): void {
    for (let load = 0; load < UNITS_PER_WORKER; load++) {
      // A worker that is still starting gets nothing: a small job may be over before it is ready.
      for (const [place, worker] of this.#workers.entries()) {
        if (!worker.ready || worker.sent.length > load) continue;
        const next = this.#queue.findIndex((pending) => place < pending.client.workers);
        for (const pending of next < 0 ? [] : this.#queue.splice(next, 1)) this.#send(worker, pending);
      }
    }
    const allowed = Math.max(0, ...this.#queue.map((pending) => pending.client.workers));
    const wanted = this.#workers.filter((worker) => worker.ready).length + this.#queue.length;
    while (this.#workers.length < Math.min(allowed, wanted)) this.#start();
    this.#keepAliveWhileBusy();
  }

  #send(worker: Worker, pending: Pending): void {
    const { request } = pending;
    const parts = this.#modules.parts.slice(worker.parts);
    worker.parts += parts.length;
    worker.sent.push(pending);
    worker.handle.post({ ...request, parts }, [request.unit.buffer, request.input.buffer]);
  }

  #keepAliveWhileBusy(): void {
    const isBusy = this.#queue.length > 0 || this.#workers.some((worker) => worker.sent.length > 0);
    for (const worker of this.#workers) worker.handle.keepAlive(isBusy);
    clearTimeout(this.#idleTimer);
    if (isBusy) return;
    const stopAll = () => this.#workers.splice(0).forEach((worker) => worker.handle.stop());
    this.#idleTimer = setTimeout(stopAll, IDLE_MILLISECONDS);
    this.#idleTimer.unref?.();
  }

  #start(): void {
    const onDeath = (cause: unknown) => this.#onDeath(worker, cause);
    const handle = this.#runtime.startWorker((reply) => this.#receive(worker, reply), onDeath);
    const worker: Worker = { handle, ready: false, sent: [], parts: 0 };
    this.#workers.push(worker);
    this.#modules.main().then((module) => handle.post({ module }, []), onDeath);
  }

  #receive(worker: Worker, reply: WorkerReply): void {
    if ("ready" in reply) worker.ready = true;
    else if ("failure" in reply) worker.sent.shift()?.reject(workerFailed(reply.failure));
    else worker.sent.shift()?.resolve(reply);
    this.#dispatch();
  }

  #onDeath(worker: Worker, cause: unknown): void {
    if (!this.#workers.includes(worker)) return;
    this.#workers = this.#workers.filter((other) => other !== worker);
    worker.handle.stop();
    // If the worker could not even start, neither would its replacement.
    for (const pending of worker.ready ? worker.sent : this.#queue.splice(0))
      pending.reject(workerFailed(cause));
    this.#dispatch();
  }
}

export function workerFailed(cause: unknown): SwatheError {
  return new SwatheError("internal", `a worker failed (${String(cause)})`);
}
