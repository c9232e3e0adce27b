/** The module that every job needs, and the one that adds to it what few do. */
export type Part = "main" | "rest";

/** What Node or a browser lends to the core: its modules, workers, files and network. */
export interface Runtime {
  compile(part: Part): Promise<WebAssembly.Module>;
  readonly processors: number;
  startWorker(onReply: (reply: WorkerReply) => void, onDeath: (cause: unknown) => void): WorkerHandle;
  /** Whether the calling thread may be kept busy, as by a job that is too small to repay a worker's start. */
  readonly mayBlock: boolean;
  /** Lets timers and messages through, if the thread has been busy for some milliseconds. */
  takeTurn(): Promise<void>;
  /** The files of one run. `given` are the user's, for a runtime that has none of its own. */
  openFolder(given: Iterable<File> | undefined): Folder;
  /** What one run makes its requests with. It shows a redirect to its caller wherever it can. `own` is the user's. */
  connect(own: typeof fetch | undefined): Network;
  execute?(program: string, words: string[], signal: AbortSignal): Promise<void>;
  variable(name: string): string | undefined;
}

export interface Network {
  send: Send;
  /** Whether `send` finds its own way, so that the variables that name proxies do not apply. */
  choosesProxy?: boolean;
}

export type Send = (
  url: string,
  options: { method: string; headers: Record<string, string>; body: string | null; signal: AbortSignal },
  proxy: string | null,
) => Promise<Reply>;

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

/** The files that a run sees. Its methods stand for those of the core crate's `Host`. */
export interface Folder {
  /** Whether all that is written here goes with the page, so that a `Blob` may have a sidecar. */
  readonly isTransient: boolean;
  /** Whether its paths are spelt as on Windows. */
  readonly isWindows: boolean;
  /** A path for the calls below, or a URL. */
  pathOf(source: string | URL): string;
  inspect(path: string): Promise<Entry | undefined>;
  list(location: string): Promise<string[]>;
  /** `take` lends an array of the length asked for, to be filled and given back. */
  read(location: string, start: number, end: number, take: () => Uint8Array): Promise<Uint8Array>;
  create(name: string, overwrite: boolean): Promise<OutputFile>;
  writeWhole(path: string, bytes: Uint8Array): Promise<void>;
  createFolder(path: string): Promise<void>;
  openInPlace(path: string): Promise<OutputFile>;
  rename(from: string, to: string, overwrite: boolean): Promise<void>;
  remove(path: string): Promise<void>;
  /** A temporary file, which is never committed. */
  scratch(): Promise<OutputFile>;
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

/** A file that appears under its name on commit, and not before. */
export interface OutputFile {
  write(offset: number, bytes: Uint8Array): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array>;
  /** Ends writing. The commit will not wait for the disk. */
  seal(): Promise<void>;
  commit(): Promise<void>;
  /** Removes what is left of the file after any write in progress. It never fails, and may be repeated. */
  discard(): Promise<void>;
}

export interface WorkerHandle {
  post(request: WorkerRequest, transfer: ArrayBuffer[]): void;
  /** Whether the worker keeps the process alive. */
  hold(held: boolean): void;
  stop(): void;
}

export interface UnitRequest {
  kind: string;
  unit: Uint8Array<ArrayBuffer>;
  input: Uint8Array<ArrayBuffer>;
  /** Once any run has loaded it. */
  rest?: WebAssembly.Module;
}

export type Column =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigUint64Array
  | BigInt64Array
  | Float32Array
  | Float64Array;

export type RawChunk = [length: number, columns: [name: string, values: Column][]];
export type UnitResult = [report: Uint8Array, chunk: RawChunk | undefined, input: Uint8Array<ArrayBuffer>];

/** A worker is sent the main module once, and answers each request in turn. */
export type WorkerRequest = { module: WebAssembly.Module } | UnitRequest;
export type WorkerReply = { ready: true } | UnitReply;
export type UnitReply = UnitOutcome | { failure: string };
/** A unit that lacks the rest of the module comes back as it was sent. */
export type UnitOutcome = { result: UnitResult } | { returned: UnitRequest };
