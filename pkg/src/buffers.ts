const SMALLEST_BYTES = 64 << 10;
const MOST_SPARE_BYTES = 64 << 20;

/** One run's large buffers, used over and over. Touching fresh memory costs more than filling it. */
export class Buffers {
  readonly #spare = new Map<number, ArrayBuffer[]>();
  #spareBytes = 0;

  /** Its contents are arbitrary. */
  take(length: number): Uint8Array<ArrayBuffer> {
    if (length < SMALLEST_BYTES || length > MOST_SPARE_BYTES) return new Uint8Array(length);
    const size = 2 ** Math.ceil(Math.log2(length));
    const spare = this.#spare.get(size)?.pop();
    this.#spareBytes -= spare?.byteLength ?? 0;
    return new Uint8Array(spare ?? new ArrayBuffer(size), 0, length);
  }

  /** `buffer` is one that `take` gave, and that nothing will look at again. */
  give(buffer: ArrayBuffer): void {
    const size = buffer.byteLength;
    if (size < SMALLEST_BYTES || this.#spareBytes + size > MOST_SPARE_BYTES) return;
    this.#spare.set(size, [...(this.#spare.get(size) ?? []), buffer]);
    this.#spareBytes += size;
  }
}
