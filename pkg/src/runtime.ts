/** What Node or a browser lends to the core: its module, workers and files. */
export interface Runtime {
  compile(): Promise<WebAssembly.Module>;
  readonly processors: number;
  startWorker(onReply: (reply: WorkerReply) => void, onDeath: (cause: unknown) => void): WorkerHandle;
  /** A path for the calls below. */
  pathOf(source: string | URL): string;
  inspect(path: string): Promise<Entry | undefined>;
  list(location: string): Promise<string[]>;
  /** Gives the part of `into` that it filled. */
  read(location: string, start: number, into: Uint8Array): Promise<Uint8Array>;
  create(name: string, overwrite: boolean): Promise<OutputFile>;
  /** `Host::write_whole` of the core crate. */
  writeWhole(path: string, bytes: Uint8Array): Promise<void>;
  createFolder(path: string): Promise<void>;
  /** These four are the core crate's `Host` methods of the same names. */
  openInPlace(path: string): Promise<OutputFile>;
  rename(from: string, to: string, overwrite: boolean): Promise<void>;
  remove(path: string): Promise<void>;
  execute?(program: string, words: string[], signal: AbortSignal): Promise<void>;
  variable(name: string): string | undefined;
  /** Sent with every request. A browser has none, since they would need each server's consent. */
  readonly headers: Record<string, string>;
  /** `manual` wherever `fetch` shows a redirect to its caller. */
  readonly redirect: Request["redirect"];
  /** A temporary file, which is never committed. */
  scratch(): Promise<OutputFile>;
}

/** `Entry` of the core crate. */
export interface Entry {
  name: string;
  location: string;
  directory: boolean;
  size: number;
  created?: number;
  stamp: { modified?: [seconds: number, nanoseconds: number] };
}

/** A file that appears under its name on commit, and not before. */
export interface OutputFile {
  write(offset: number, bytes: Uint8Array): Promise<void>;
  read(start: number, end: number): Promise<Uint8Array>;
  /** Ends writing. The commit will not wait for the disk. */
  seal(): Promise<void>;
  /** Gives what the user finds in `outputs`. */
  commit(): Promise<string>;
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

/** A worker is sent the module once, and answers each request in turn. */
export type WorkerRequest = { module: WebAssembly.Module } | UnitRequest;
export type WorkerReply = { ready: true } | UnitReply;
export type UnitReply = { result: UnitResult } | { failure: string };
