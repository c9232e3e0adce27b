import { SwatheError } from "./error.js";

/** A shorter series has too few reads for their cost to matter. */
const LEAST_SERIES_BYTES = 2 << 20;
const MOST_AHEAD_BYTES = 8 << 20;

const identities = new WeakMap<Blob, string>();
let count = 0;

/** The same for one blob each time, and different for any other. */
export function identityOf(blob: Blob): string {
  const identity = identities.get(blob) ?? `#${++count}`;
  identities.set(blob, identity);
  return identity;
}

export async function readBlob(blob: Blob, start: number, end: number): Promise<Uint8Array> {
  try {
    return new Uint8Array(await blob.slice(start, end).arrayBuffer());
  } catch (cause) {
    throw new SwatheError("io", "it cannot be read; it may have changed or moved since it was chosen", {
      cause,
    });
  }
}

/**
 * Reads one run's blobs. A browser takes as long to begin a read as to fetch a megabyte, so while reads follow
 * on from each other it fetches ahead, as far again as they have come.
 */
export class BlobReader {
  #series: { blob: Blob; start: number; end: number } | undefined;
  #block: { blob: Blob; start: number; end: number; bytes: Promise<Uint8Array> } | undefined;

  async read(blob: Blob, start: number, end: number): Promise<Uint8Array> {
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
