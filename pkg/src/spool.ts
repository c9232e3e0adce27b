// Streams as sources. Most formats are not read in order, so a stream first goes to a temporary file with no name.
import type { Contents } from "./contents.js";
import { SwatheError, abortError, messageOf } from "./error.js";
import type { Folder, OpenFile, Runtime } from "./runtime.js";

const DEFAULT_MAX_BYTES = 256 * 2 ** 30;

/** A web `ReadableStream`, a Node `Readable` such as a request, or any other async iterable of bytes. */
export type ByteStream = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export interface SpoolOptions {
  /** The name for messages, and for a format that is known by its name, such as `N44W124.hgt` or `a.csv.gz`. */
  name?: string;
  /** The most bytes to take. A longer stream fails with the code `too_large`. Default: 256 GiB. */
  maxBytes?: number;
  signal?: AbortSignal;
}

const consumed = new WeakSet<ByteStream>();

export function isByteStream(source: unknown): source is ByteStream {
  return source instanceof ReadableStream || Symbol.asyncIterator in Object(source);
}

/** A Node stream that fails before it is read would end the process. With a listener, reading it throws the error. */
export function deferErrors(source: unknown): void {
  if (Array.isArray(source)) source.forEach(deferErrors);
  else if (isByteStream(source))
    (source as { on?(event: string, listener: () => void): unknown }).on?.("error", () => {});
  else if (source instanceof Object && "source" in source) deferErrors(source.source);
}

/** The bytes of a stream, which any number of runs can read until it is closed. */
export class Spooled {
  readonly #file: OpenFile;
  readonly #folder: Folder;
  #size = 0;

  private constructor(
    readonly name: string,
    folder: Folder,
    file: OpenFile,
  ) {
    [this.#folder, this.#file] = [folder, file];
  }

  /** @internal */
  static async of(runtime: Runtime, stream: ByteStream, options: SpoolOptions): Promise<Spooled> {
    const { name = "stream", maxBytes = DEFAULT_MAX_BYTES, signal } = options;
    if (!(maxBytes >= 0)) throw new SwatheError("invalid_argument", "`maxBytes` is a number of bytes");
    if (consumed.has(stream)) {
      const remedy = "to use it in several runs, give them `await spool(stream)`";
      throw new SwatheError("invalid_argument", `a stream can be read only once; ${remedy}`, { file: name });
    }
    consumed.add(stream);
    deferErrors(stream);
    const folder = runtime.openFolder(undefined);
    const spooled = new Spooled(name, folder, await folder.scratch());
    try {
      for await (const bytes of piecesOf(stream, signal)) await spooled.#append(bytes, maxBytes);
      return spooled;
    } catch (cause) {
      await spooled.close();
      if (cause instanceof SwatheError) throw cause;
      throw new SwatheError("io", `the stream failed: ${messageOf(cause)}`, { file: name, cause });
    }
  }

  get size(): number {
    return this.#size;
  }

  /** @internal */
  read(start: number, end: number): Promise<Contents> {
    return this.#file.read(start, end);
  }

  /** Frees the temporary file. */
  async close(): Promise<void> {
    await this.#file.discard();
    await this.#folder.close();
  }

  async #append(bytes: unknown, maxBytes: number): Promise<void> {
    const about = { file: this.name };
    if (!(bytes instanceof Uint8Array))
      throw new SwatheError("invalid_argument", "a stream must give bytes, and not text or objects", about);
    if (this.#size + bytes.length > maxBytes)
      throw new SwatheError("too_large", `it has over ${maxBytes} bytes, which is \`maxBytes\``, about);
    await this.#file.write(this.#size, bytes);
    this.#size += bytes.length;
  }
}

/** What the stream gives, until `signal` is aborted. That ends the wait for a client that has stalled. */
async function* piecesOf(stream: ByteStream, signal: AbortSignal | undefined): AsyncGenerator<unknown> {
  // Safari cannot iterate over a `ReadableStream`.
  const reader = stream instanceof ReadableStream ? stream.getReader() : undefined;
  const pieces = reader ? { next: () => reader.read(), return: () => reader.cancel() } : iteratorOf(stream);
  let giveUp = () => {};
  const onAbort = () => giveUp();
  signal?.addEventListener("abort", onAbort);
  try {
    for (;;) {
      const piece = await new Promise<{ done?: boolean; value?: unknown }>((resolve, reject) => {
        giveUp = () => reject(abortError(signal as AbortSignal));
        if (signal?.aborted) giveUp();
        else pieces.next().then(resolve, reject);
      });
      if (piece.done) return;
      yield piece.value;
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    // A stalled stream would never answer.
    pieces.return?.().catch(() => undefined);
  }
}

/** A Node stream is left open, since destroying a request would also end the reply that says what went wrong. */
function iteratorOf(stream: ByteStream): AsyncIterator<unknown> {
  const readable = stream as { iterator?(options: object): AsyncIterator<unknown>; headers?: unknown };
  const ofRequest = readable.headers ? readable.iterator?.({ destroyOnReturn: false }) : undefined;
  return ofRequest ?? (stream as AsyncIterable<unknown>)[Symbol.asyncIterator]();
}
