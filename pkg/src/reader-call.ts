import { type PackedColumn, packColumn } from "./columns.js";
import { SwatheError, messageOf } from "./error.js";
import { isInMemory } from "./memory-files.js";
import type { BaseReader, ReaderChunk, ReaderFile, RegisteredReader } from "./reader.js";

export interface ReaderRequest {
  method: "chunks" | "outline";
  name: string;
  path: string;
  size: number;
  args: Record<string, unknown>;
}

interface Range {
  start: number;
  end: number;
}

/** What a reader has to say next: `Step` in `crates/wasm/src/reader.rs`. */
type Step = { read: Range } | { chunk: PackedColumn[] } | { outline: object } | "done";

/** One call of a user's reader, which `crates/wasm/src/reader.rs` takes a step at a time. */
export class ReaderCall {
  readonly #steps: AsyncGenerator<Step, void, void>;
  /** The reads that the reader is waiting for, oldest first. The core serves one at a time. */
  readonly #reads: {
    range: Range;
    resolve: (bytes: Uint8Array) => void;
    reject: (error: Error) => void;
  }[] = [];
  #pending: Promise<IteratorResult<Step, void>> | undefined;
  #onRead: (() => void) | undefined;
  #ended: Error | undefined;

  constructor(registered: RegisteredReader, { method, name, path, size, args }: ReaderRequest) {
    const file: ReaderFile = { name, size, read: (start = 0, end = size) => this.#read(start, end, size) };
    const context = { file, path: isInMemory(path) ? undefined : path, args };
    this.#steps = steps(() => Object.assign(registered.create(), context), method);
  }

  async next(): Promise<Step> {
    // A user's code must not run while wasm is on the stack.
    await Promise.resolve();
    const pending = (this.#pending ??= this.#steps.next());
    const asked = new Promise<void>((resolve) =>
      this.#reads.length > 0 ? resolve() : (this.#onRead = resolve),
    );
    const result = await Promise.race([pending, asked]);
    if (!result) return { read: this.#reads[0]?.range as Range };
    this.#pending = undefined;
    return result.value ?? "done";
  }

  answer(bytes: Uint8Array): void {
    this.#reads.shift()?.resolve(bytes);
  }

  /** Lets the reader's `finally` blocks run. */
  end(): void {
    const ended = (this.#ended = new SwatheError("cancelled", "the file is no longer being read"));
    for (const read of this.#reads.splice(0)) read.reject(ended);
    Promise.resolve()
      .then(() => this.#steps.return())
      .catch(() => undefined);
  }

  #read(start: number, end: number, size: number): Promise<Uint8Array> {
    const reading = new Promise<Uint8Array>((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      if (!Number.isSafeInteger(start) || start < 0 || !(end >= start))
        throw new RangeError(`cannot read from ${start} to ${end}`);
      this.#reads.push({
        range: { start: Math.min(start, size), end: Math.min(Math.floor(end), size) },
        resolve,
        reject,
      });
      this.#onRead?.();
    });
    // A reader may ask ahead, and be stopped before it looks at the answer.
    reading.catch(() => undefined);
    return reading;
  }
}

async function* steps(
  create: () => BaseReader,
  method: ReaderRequest["method"],
): AsyncGenerator<Step, void, void> {
  try {
    const reader = create();
    if (method === "outline") yield { outline: await outline(reader) };
    else for await (const chunk of reader.readChunks()) yield toStep(chunk);
  } catch (cause) {
    const code = cause instanceof SwatheError ? cause.code : "damaged";
    throw new SwatheError(code, `its reader failed: ${messageOf(cause)}`);
  }
}

async function outline(reader: BaseReader): Promise<object> {
  // Fetchez's `extractBounds` takes a chunk, and is not needed: the core finds each chunk's bounds itself.
  const stated = reader.extractBounds?.length === 0 ? await reader.extractBounds() : undefined;
  const bounds = stated && Array.from(stated).slice(0, 4);
  if (bounds && !(bounds.length === 4 && bounds.every(Number.isFinite))) {
    throw new TypeError("extractBounds() should give [west, east, south, north]");
  }
  return { bounds, crs: (reader.crs ?? (reader.constructor as Partial<BaseReader>).crs)?.toString() };
}

function toStep(chunk: ReaderChunk): Step {
  const columns = Object.entries(chunk).filter(
    ([name, values]) => name !== "length" || typeof values !== "number",
  );
  return { chunk: columns.map(([name, values]) => packColumn(name, values)) };
}
