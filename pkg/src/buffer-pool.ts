const SMALLEST_BYTES = 64 << 10;
const MOST_SPARE_BYTES = 64 << 20;

/** Reuses one run's large buffers. Touching fresh memory costs more than filling it. */
export class BufferPool {
  readonly #spare = new Map<number, ArrayBuffer[]>();
  #spareBytes = 0;

  /** An array of `length` bytes, whose contents are arbitrary. */
  take(length: number): Uint8Array<ArrayBuffer> {
    if (length < SMALLEST_BYTES || length > MOST_SPARE_BYTES) return new Uint8Array(length);
    const size = 2 ** Math.ceil(Math.log2(length));
    const spare = this.#spare.get(size)?.pop();
    this.#spareBytes -= spare?.byteLength ?? 0;
    return new Uint8Array(spare ?? new ArrayBuffer(size), 0, length);
  }

  /** Returns a buffer that `take` gave. Nothing may use it afterwards. */
  give(buffer: ArrayBuffer): void {
    const size = buffer.byteLength;
    if (size < SMALLEST_BYTES || this.#spareBytes + size > MOST_SPARE_BYTES) return;
    this.#spare.set(size, [...(this.#spare.get(size) ?? []), buffer]);
    this.#spareBytes += size;
  }
}
