// What Node and browsers each supply to the engine.
import type { RawChunk } from "./columns.js";
import type { Contents } from "./contents.js";

/** Code and data that the main WebAssembly module lacks, which is loaded on demand. */
export type Part = [name: string, module: WebAssembly.Module];

/** Node's or a browser's WebAssembly modules, workers, files and network. */
export interface Runtime {
  compile(url: URL): Promise<WebAssembly.Module>;
  readonly processors: number;
  startWorker(onReply: (reply: WorkerReply) => void, onDeath: (cause: unknown) => void): WorkerHandle;
  /** Whether the calling thread may be kept busy, as by a job that is too small to be worth starting a worker for. */
  readonly mayBlock: boolean;
  /** Lets timers and messages through, if the thread has been busy for some milliseconds. */
  yieldIfBusy(): Promise<void>;
  /** The files of one run. `files` are the user's, for a runtime that has no file system. */
  openFolder(files: Iterable<File> | undefined): Folder;
  /** Makes a folder for the outputs of one run. A runtime whose runs never share a folder has no need of it. */
  privateFolder?(): Promise<PrivateFolder>;
  /** The network of one run, through the user's `fetch` if there is one. */
  connect(usersFetch: typeof fetch | undefined): Network;
  execute?(program: string, words: string[], signal: AbortSignal): Promise<void>;
  variable(name: string): string | undefined;
}

export interface PrivateFolder {
  readonly outdir: string | undefined;
  bytes(output: Output): Promise<Uint8Array>;
  stream(output: Output): Promise<ReadableStream<Uint8Array>>;
  /** Removes the folder. Streams that are open stay readable. */
  remove(): Promise<void>;
}

export interface Network {
  /** Makes one request for `crates/wasm/src/http`. In Node it does not follow redirects. */
  fetch: (url: string, init: FetchInit, proxy: string | undefined) => Promise<Reply>;
  /** Whether `fetch` has proxy settings of its own, so that the proxy variables do not apply. */
  choosesProxy?: boolean;
  /** In a browser, the origin that requests come from. */
  pageOrigin?: string;
}

export interface FetchInit {
  method: string;
  headers: Record<string, string>;
  body: string | null;
  signal: AbortSignal;
}

/** The parts of a `Response` that are used in Node. */
export interface Reply {
  status: number;
  headers: Iterable<[string, string]>;
  body: ReadableStream<Uint8Array> | null;
}

/** Each entry point adds the type of its own outputs. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Outputs {}

/** A finished file: in Node its absolute path, and in a browser a `File`. */
export type Output = Outputs[keyof Outputs];

/** The files that a run sees. Its methods are those of the core crate's `Host` and `Disk`. */
export interface Folder {
  /** Whether what is written here lasts only as long as the page, so that a `Blob` may have a sidecar. */
  readonly isTransient: boolean;
  /** Whether its paths are spelt as on Windows. */
  readonly isWindows: boolean;
  /** A path for the calls below, or a URL. */
  pathOf(source: string | URL): string;
  inspect(path: string): Promise<Entry | undefined>;
  list(location: string): Promise<string[]>;
  /** Gives the range's bytes, or the whole file as a blob. `buffer` makes an array of the range's length to fill. */
  read(location: string, start: number, end: number, buffer: () => Uint8Array): Promise<Contents>;
  /** Makes a file where none exists. Discarding it removes it, unless it has been renamed. */
  createNew(path: string, permissionsFrom: string | undefined): Promise<OpenFile>;
  /** Opens a file under its own name, making it if need be. */
  openInPlace(path: string): Promise<OpenFile>;
  /** Makes a temporary file, which has no name. */
  scratch(): Promise<OpenFile>;
  createFolder(path: string): Promise<void>;
  /** Whether a folder's permissions let nobody write in it. It never throws. */
  isReadOnly(folder: string): boolean;
  rename(from: string, to: string, overwrite: boolean): Promise<void>;
  remove(path: string): Promise<void>;
  /** Gives the user a file that the run wrote, which then outlasts `close`. */
  handOver(name: string): Output | undefined;
  close(): Promise<void>;
}

/** `Entry` of the core crate. */
export interface Entry {
  name: string;
  location: string;
  directory: boolean;
  size: number;
  created?: number;
  changed?: [seconds: number, nanoseconds: number];
  inode?: string;
  is_given?: boolean;
  stamp: { modified?: [seconds: number, nanoseconds: number]; etag?: string };
}

/** A file that is open for writing: `DiskFile` of the core crate, which has the rules for committing it. */
export interface OpenFile {
  write(offset: number, bytes: Uint8Array): Promise<void>;
  /** Gives the range's bytes, or the whole file as a blob. */
  read(start: number, end: number): Promise<Contents>;
  /** Ends writing. With `sync`, it waits until the contents are on the disk. */
  close(sync: boolean): Promise<void>;
  /** Renames a closed file that `createNew` made. */
  rename(to: string, overwrite: boolean): Promise<void>;
  /** Frees the file after any call in progress. It never fails, and may be repeated. */
  discard(): Promise<void>;
}

export interface WorkerHandle {
  post(request: WorkerRequest, transfer: ArrayBuffer[]): void;
  /** Sets whether the worker keeps the process alive. */
  keepAlive(keeps: boolean): void;
  stop(): void;
}

export interface UnitRequest {
  kind: string;
  unit: Uint8Array<ArrayBuffer>;
  input: Uint8Array<ArrayBuffer>;
  /** The compiled parts that the worker has not been sent yet. */
  parts?: Part[];
}

export type UnitResult = [report: Uint8Array, chunk: RawChunk | undefined, input: Uint8Array<ArrayBuffer>];

/** A worker is sent the main module once, and answers each request in turn. */
export type WorkerRequest = { module: WebAssembly.Module } | UnitRequest;
export type WorkerReply = { ready: true } | UnitReply;
export type UnitReply = UnitOutcome | { failure: string };
/** A unit that needs parts which the worker has not been sent is returned unchanged. */
export type UnitOutcome = { result: UnitResult } | { returned: UnitRequest; lacks: string[] };
