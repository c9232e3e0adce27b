import type { ChunkOrigin, Progress } from "../generated/types.js";
import { messageOf } from "./definition.js";
import { Buffers } from "./buffers.js";
import type { Dispatcher } from "./dispatcher.js";
import { SwatheError } from "./error.js";
import { type Given, isInMemory } from "./given.js";
import { callHook } from "./hook-call.js";
import type { RegisteredHook } from "./hook.js";
import { Exchange } from "./http.js";
import { ReaderCall } from "./reader-call.js";
import type { RegisteredReader } from "./reader.js";
import type { Folder, Network, OutputFile, RawChunk, Runtime, UnitResult } from "./runtime.js";

export type SessionEvent =
  { progress: Progress } | { line: string } | { chunk: RawChunk; origin: ChunkOrigin };

/** A plugin's YAML file of one kind, such as `preset`. */
export interface PluginDocument {
  noun: string;
  path: string;
}

/** What the user has brought to a run. */
export interface Supplied {
  folder: Folder;
  given: Given;
  readers: RegisteredReader[];
  hooks: RegisteredHook[];
  documents: PluginDocument[];
  confirm: ((what: string) => boolean) | undefined;
  network: Network;
}

/**
 * One run's host, called by `crates/wasm/src/host.rs`. No method throws or calls user code, since
 * an exception would unwind through wasm; what the user must see waits in `events`.
 */
export class Session {
  readonly events: SessionEvent[] = [];
  readonly #runtime: Runtime;
  readonly #folder: Folder;
  readonly #dispatcher: Dispatcher;
  readonly #supplied: Supplied;
  readonly #buffers = new Buffers();
  readonly #lentBuffers = new WeakSet<ArrayBuffer>();
  readonly #exchanges = new Set<Exchange>();
  /** What ends each sleep. */
  readonly #sleeps = new Set<() => void>();
  readonly #files = new Set<Promise<OutputFile>>();
  readonly #programs = new Set<AbortController>();
  /** Whether a file is being put in place, or has been since the driver last ran. */
  isCommitting = false;
  /** What a user's hook threw. The core carries only its message. */
  hookFailure: { cause: unknown } | undefined;
  #commits = 0;
  #isAwake = false;
  #onWake: (() => void) | undefined;

  constructor(runtime: Runtime, dispatcher: Dispatcher, supplied: Supplied) {
    this.#runtime = runtime;
    this.#folder = supplied.folder;
    this.#dispatcher = dispatcher;
    this.#supplied = supplied;
  }

  get workers(): number {
    return this.#dispatcher.workers;
  }

  get isWindows(): boolean {
    return this.#folder.isWindows;
  }

  limitWorkers(most: number): void {
    this.#dispatcher.mostWorkers = most;
  }

  wake(): void {
    this.#isAwake = true;
    this.#onWake?.();
  }

  /** Resolves once the driver has something to do. */
  async woken(): Promise<void> {
    if (!this.#isAwake) await new Promise<void>((resolve) => (this.#onWake = resolve));
    this.#isAwake = false;
  }

  /** Notes that the driver has run. */
  polled(): void {
    this.isCommitting = this.#commits > 0;
  }

  async inspect(path: string): Promise<string | undefined> {
    const entry = isInMemory(path) ? this.#supplied.given.inspect(path) : await this.#folder.inspect(path);
    this.#dispatcher.expect(entry?.size ?? 0);
    return entry && JSON.stringify(entry);
  }

  async list(location: string): Promise<string[]> {
    return isInMemory(location) ? this.#supplied.given.list(location) : this.#folder.list(location);
  }

  async read(location: string, start: number, end: number): Promise<Uint8Array> {
    if (isInMemory(location)) return this.#supplied.given.read(location, start, end);
    return this.#folder.read(location, start, end, () => {
      const bytes = this.#buffers.take(end - start);
      this.#lentBuffers.add(bytes.buffer);
      return bytes;
    });
  }

  /** Takes back what `read` gave. */
  release(bytes: Uint8Array<ArrayBuffer>): void {
    if (this.#lentBuffers.delete(bytes.buffer)) this.#buffers.give(bytes.buffer);
  }

  create(name: string, overwrite: boolean) {
    return this.#lend(name, this.#folder.create(name, overwrite));
  }

  writeWhole(path: string, bytes: Uint8Array): Promise<void> {
    return this.#folder.writeWhole(path, bytes);
  }

  createFolder(path: string): Promise<void> {
    return this.#folder.createFolder(path);
  }

  openInPlace(path: string) {
    return this.#lend("", this.#folder.openInPlace(path));
  }

  rename(from: string, to: string, overwrite: boolean): Promise<void> {
    return this.#folder.rename(from, to, overwrite);
  }

  remove(path: string): Promise<void> {
    return this.#folder.remove(path);
  }

  get runsPrograms(): boolean {
    return this.#runtime.execute !== undefined;
  }

  execute(program: string, words: string) {
    const abort = new AbortController();
    this.#programs.add(abort);
    return {
      ended: this.#runtime.execute?.(program, JSON.parse(words) as string[], abort.signal),
      kill: () => this.#programs.delete(abort) && abort.abort(),
    };
  }

  print(line: string): void {
    this.events.push({ line });
  }

  request(request: string): Exchange {
    const forget = () => this.#exchanges.delete(exchange);
    const exchange: Exchange = new Exchange(request, this.#supplied.network.send, forget);
    this.#exchanges.add(exchange);
    return exchange;
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        this.#sleeps.delete(end);
        resolve();
      };
      const timer = setTimeout(end, milliseconds);
      this.#sleeps.add(end);
    });
  }

  variable(name: string): string | undefined {
    if (this.#supplied.network.choosesProxy && /_proxy$/i.test(name)) return undefined;
    return this.#runtime.variable(name);
  }

  readers(): string {
    return JSON.stringify(this.#supplied.readers.map((reader) => reader.description));
  }

  callReader(index: number, request: string): ReaderCall {
    return new ReaderCall(this.#supplied.readers[index] as RegisteredReader, request);
  }

  hooks(): string {
    return JSON.stringify(this.#supplied.hooks.map((hook) => hook.declaration));
  }

  async callHook(index: number, call: string, input: string | RawChunk): Promise<unknown> {
    try {
      return await callHook((this.#supplied.hooks[index] as RegisteredHook).definition, call, input);
    } catch (cause) {
      this.hookFailure ??= { cause };
      throw new SwatheError("hook_failed", messageOf(cause));
    }
  }

  documents(noun: string): string[] {
    return this.#supplied.documents.filter((document) => document.noun === noun).map(({ path }) => path);
  }

  confirm(what: string): boolean {
    return this.#supplied.confirm?.(what) ?? false;
  }

  scratch() {
    return this.#lend("", this.#folder.scratch());
  }

  async #lend(name: string, creating: Promise<OutputFile>) {
    this.#files.add(creating);
    const file = await creating;
    // Downloads and the members of archives must not hold up a cancellation.
    let isOutput = name !== "";
    return {
      write: (offset: number, bytes: Uint8Array) => file.write(offset, bytes),
      read: (start: number, end: number) => file.read(start, end),
      seal: () => {
        isOutput = false;
        return file.seal();
      },
      commit: async () => {
        if (!isOutput) return file.commit();
        [this.isCommitting, this.#commits] = [true, this.#commits + 1];
        await file.commit().finally(() => this.#commits--);
      },
      abandon: () => void file.discard().then(() => this.#files.delete(creating)),
    };
  }

  /** `view` is of wasm memory, and is good only during the call. */
  async run(kind: string, unit: Uint8Array<ArrayBuffer>, view: Uint8Array): Promise<UnitResult> {
    const input = this.#buffers.take(view.length);
    input.set(view);
    const result = await this.#dispatcher.run({ kind, unit, input });
    this.#buffers.give(result[2].buffer);
    return result;
  }

  progress(progress: string): void {
    this.events.push({ progress: JSON.parse(progress) as Progress });
  }

  /** The driver is not polled again until the consumer asks for more, which is the backpressure. */
  deliver(chunk: RawChunk, origin: string): Promise<void> {
    this.events.push({ chunk, origin: JSON.parse(origin) as ChunkOrigin });
    return Promise.resolve();
  }

  /** Withdraws waiting units, ends requests and waits, and removes unfinished files. */
  async close(): Promise<void> {
    this.#dispatcher.withdraw();
    this.#exchanges.forEach((exchange) => exchange.end());
    this.#programs.forEach((program) => program.abort());
    // The core's memory for a promise is freed only when it settles.
    this.#sleeps.forEach((end) => end());
    await Promise.allSettled([...this.#files].map(async (file) => (await file).discard()));
    await this.#folder.close();
  }
}
