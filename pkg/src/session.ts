import type { ChunkOrigin, Progress } from "../generated/types.js";
import { BufferPool } from "./buffer-pool.js";
import type { PackedColumn, RawChunk } from "./columns.js";
import type { Contents } from "./contents.js";
import type { Dispatcher } from "./dispatcher.js";
import { SwatheError, messageOf } from "./error.js";
import { type HookInvocation, callEntriesHook, callStreamHook } from "./hook-call.js";
import type { EntriesHook, HookEntry, RegisteredHook, StreamHook } from "./hook.js";
import { type MemoryFiles, isInMemory } from "./memory-files.js";
import { OpenFiles } from "./open-files.js";
import { ReaderCall, type ReaderRequest } from "./reader-call.js";
import type { RegisteredReader } from "./reader.js";
import type { Entry, FetchInit, Folder, Network, OpenFile, Reply, Runtime, UnitResult } from "./runtime.js";

export type SessionEvent =
  { progress: Progress } | { line: string } | { chunk: RawChunk; origin: ChunkOrigin };

/** A plugin's YAML file of one kind, such as `preset`. */
export interface PluginDocument {
  noun: string;
  path: string;
}

/** The files, extensions and network of one run. */
export interface RunSetup {
  folder: Folder;
  memoryFiles: MemoryFiles;
  readers: RegisteredReader[];
  hooks: RegisteredHook[];
  documents: PluginDocument[];
  confirm: ((what: string) => boolean) | undefined;
  network: Network;
}

/**
 * One run's view of its runtime, called through `crates/wasm/src/session.rs`. No method throws or calls the user's
 * code at once, since an exception would unwind through wasm. What the user must see waits in `events`.
 */
export class Session {
  readonly events: SessionEvent[] = [];
  /** Those of the requests and programs in progress. Rust aborts them itself, unless it has trapped. */
  readonly controllers = new Set<AbortController>();
  /** What a user's hook threw. The core carries only its message. */
  hookFailure: { cause: unknown } | undefined;
  readonly #runtime: Runtime;
  readonly #folder: Folder;
  readonly #dispatcher: Dispatcher;
  readonly #setup: RunSetup;
  readonly #buffers = new BufferPool();
  readonly #readBuffers = new WeakSet<ArrayBuffer>();
  readonly #openFiles = new OpenFiles();
  #isAwake = false;
  #onWake: (() => void) | undefined;

  constructor(runtime: Runtime, dispatcher: Dispatcher, setup: RunSetup) {
    this.#runtime = runtime;
    this.#folder = setup.folder;
    this.#dispatcher = dispatcher;
    this.#setup = setup;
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

  /** Notes that the driver has been polled. */
  polled(): void {
    this.#openFiles.polled();
  }

  get isCommitting(): boolean {
    return this.#openFiles.isCommitting;
  }

  /** Withdraws waiting units, ends requests and programs, and removes unfinished files. */
  async close(): Promise<void> {
    this.#dispatcher.withdraw();
    this.controllers.forEach((controller) => controller.abort());
    await this.#openFiles.discardAll();
    await this.#setup.memoryFiles.close();
    await this.#folder.close();
  }

  variable(name: string): string | undefined {
    if (this.#setup.network.choosesProxy && /_proxy$/i.test(name)) return undefined;
    return this.#runtime.variable(name);
  }

  // Files.

  get isWindows(): boolean {
    return this.#folder.isWindows;
  }

  async inspect(path: string): Promise<Entry | undefined> {
    const entry = isInMemory(path) ? this.#setup.memoryFiles.inspect(path) : await this.#folder.inspect(path);
    if (entry && !entry.directory) this.#dispatcher.expect(entry);
    return entry;
  }

  async list(location: string): Promise<string[]> {
    return isInMemory(location) ? this.#setup.memoryFiles.list(location) : this.#folder.list(location);
  }

  async read(location: string, start: number, end: number): Promise<Contents> {
    if (isInMemory(location)) return this.#setup.memoryFiles.read(location, start, end);
    return this.#folder.read(location, start, end, () => {
      const bytes = this.#buffers.take(end - start);
      this.#readBuffers.add(bytes.buffer);
      return bytes;
    });
  }

  /** Takes back the bytes that `read` gave. */
  release(bytes: Uint8Array<ArrayBuffer>): void {
    if (this.#readBuffers.delete(bytes.buffer)) this.#buffers.give(bytes.buffer);
  }

  createNew(path: string, permissionsFrom: string | undefined): Promise<OpenFile> {
    return this.#openFiles.track(this.#folder.createNew(path, permissionsFrom), { isNew: true });
  }

  openInPlace(path: string): Promise<OpenFile> {
    return this.#openFiles.track(this.#folder.openInPlace(path), { isNew: false });
  }

  scratch(): Promise<OpenFile> {
    return this.#openFiles.track(this.#folder.scratch(), { isNew: false });
  }

  createFolder(path: string): Promise<void> {
    return this.#folder.createFolder(path);
  }

  isReadOnly(folder: string): boolean {
    return this.#folder.isReadOnly(folder);
  }

  rename(from: string, to: string, overwrite: boolean): Promise<void> {
    return this.#folder.rename(from, to, overwrite);
  }

  remove(path: string): Promise<void> {
    return this.#folder.remove(path);
  }

  // The network, and other programs.

  get pageOrigin(): string | undefined {
    return this.#setup.network.pageOrigin;
  }

  async fetch(url: string, init: FetchInit, proxy: string | undefined): Promise<Reply> {
    await wasmReturned();
    return this.#setup.network.fetch(url, init, proxy);
  }

  get runsPrograms(): boolean {
    return this.#runtime.execute !== undefined;
  }

  async execute(program: string, words: string[], signal: AbortSignal): Promise<void> {
    await this.#runtime.execute?.(program, words, signal);
  }

  // Workers.

  get workers(): number {
    return this.#dispatcher.workers;
  }

  limitWorkers(most: number): void {
    this.#dispatcher.mostWorkers = most;
  }

  /** `view` is of wasm memory, and is valid only during the call. */
  async run(kind: string, unit: Uint8Array<ArrayBuffer>, view: Uint8Array): Promise<UnitResult> {
    const input = this.#buffers.take(view.length);
    input.set(view);
    const result = await this.#dispatcher.run({ kind, unit, input });
    this.#buffers.give(result[2].buffer);
    return result;
  }

  // The user's readers, hooks and plugins.

  readers(): RegisteredReader["description"][] {
    return this.#setup.readers.map((reader) => reader.description);
  }

  callReader(index: number, request: ReaderRequest): ReaderCall {
    return new ReaderCall(this.#setup.readers[index] as RegisteredReader, request);
  }

  hooks(): RegisteredHook["declaration"][] {
    return this.#setup.hooks.map((hook) => hook.declaration);
  }

  callEntriesHook(index: number, call: HookInvocation, entries: HookEntry[]): Promise<string> {
    const hook = this.#setup.hooks[index]?.definition as EntriesHook;
    return this.#callHook(() => callEntriesHook(hook, call, entries));
  }

  callStreamHook(index: number, call: HookInvocation, chunk: RawChunk): Promise<PackedColumn[]> {
    const hook = this.#setup.hooks[index]?.definition as StreamHook;
    return this.#callHook(() => callStreamHook(hook, call, chunk));
  }

  async #callHook<T>(call: () => Promise<T>): Promise<T> {
    await wasmReturned();
    try {
      return await call();
    } catch (cause) {
      this.hookFailure ??= { cause };
      throw new SwatheError("hook_failed", messageOf(cause));
    }
  }

  documents(noun: string): string[] {
    return this.#setup.documents.filter((document) => document.noun === noun).map(({ path }) => path);
  }

  // What the user sees.

  progress(progress: Progress): void {
    this.events.push({ progress });
  }

  print(line: string): void {
    this.events.push({ line });
  }

  confirm(what: string): boolean {
    return this.#setup.confirm?.(what) ?? false;
  }

  /** The driver is not polled again until the consumer asks for more, which is the backpressure. */
  deliver(chunk: RawChunk, origin: ChunkOrigin): Promise<void> {
    this.events.push({ chunk, origin });
    return Promise.resolve();
  }
}

/** Resolves once wasm is off the stack, when it is safe to run the user's code. */
function wasmReturned(): Promise<void> {
  return Promise.resolve();
}
