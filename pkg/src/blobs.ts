import { SwatheError } from "./error.js";

/** A shorter series has too few reads for their cost to matter. */
const LEAST_SERIES_BYTES = 2 << 20;
const MOST_AHEAD_BYTES = 8 << 20;
/** A file of no more than this costs less to hold than to ask a browser for. */
export const SMALL_BYTES = 256 << 10;
const MOST_SMALL_BLOBS = 64;

export type Contents = Blob | Uint8Array;

const identities = new WeakMap<Contents, string>();
let count = 0;

/** The same for one object each time, and different for any other. */
export function identityOf(contents: Contents): string {
  const identity = identities.get(contents) ?? `#${++count}`;
  identities.set(contents, identity);
  return identity;
}

export function sizeOf(contents: Contents): number {
  return contents instanceof Blob ? contents.size : contents.length;
}

async function readBlob(blob: Blob, start: number, end: number): Promise<Uint8Array> {
  try {
    // Making a slice costs as much again.
    const part = start === 0 && end >= blob.size ? blob : blob.slice(start, end);
    return new Uint8Array(await part.arrayBuffer());
  } catch (cause) {
    throw new SwatheError("io", "it cannot be read; it may have changed or moved since it was chosen", {
      cause,
    });
  }
}

/**
 * Reads one run's blobs. A browser takes as long to begin a read as to fetch a megabyte, so it fetches
 * a small blob whole, and while reads follow on from each other it fetches ahead, as far again as they have come.
 */
export class BlobReader {
  readonly #small = new Map<Blob, Promise<Uint8Array>>();
  #series: { blob: Blob; start: number; end: number } | undefined;
  #block: { blob: Blob; start: number; end: number; bytes: Promise<Uint8Array> } | undefined;

  async read(contents: Contents, start: number, end: number): Promise<Uint8Array> {
    if (!(contents instanceof Blob)) return contents.subarray(start, end);
    if (contents.size > SMALL_BYTES) return this.#readAhead(contents, start, end);
    const whole = this.#small.get(contents) ?? readBlob(contents, 0, contents.size);
    this.#small.set(contents, whole);
    for (const oldest of this.#small.keys())
      if (this.#small.size > MOST_SMALL_BLOBS) this.#small.delete(oldest);
    return (await whole).subarray(start, end);
  }

  async #readAhead(blob: Blob, start: number, end: number): Promise<Uint8Array> {
    const follows = this.#series?.blob === blob && this.#series.end === start;
    this.#series = { blob, start: follows && this.#series ? this.#series.start : start, end };
    let block = this.#block;
    if (block?.blob !== blob || start < block.start || end > block.end) {
      if (start - this.#series.start < LEAST_SERIES_BYTES) return readBlob(blob, start, end);
      const further = end + Math.min(start - this.#series.start, MOST_AHEAD_BYTES);
      block = this.#block = { blob, start, end: further, bytes: readBlob(blob, start, further) };
    }
    return (await block.bytes).subarray(start - block.start, end - block.start);
  }
}
