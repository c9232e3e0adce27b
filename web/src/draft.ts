import { BlobReader, type Contents } from "../../pkg/src/blobs.js";
import { SwatheError } from "../../pkg/src/error.js";
import type { OutputFile } from "../../pkg/src/runtime.js";
import { type DiskFile, createOnDisk } from "./disk.js";

/** A longer file moves to OPFS, which takes a worker's start and some milliseconds for each file. */
const IN_MEMORY_BYTES = 16 << 20;
/** Where there is no OPFS: on plain http, and in some private windows. */
const MOST_BYTES_WITHOUT_DISK = 1 << 30;

/** A finished file. */
export interface Stored {
  contents: Contents;
  /** Frees its place on disk. */
  erase?: () => Promise<void>;
}

/** A file being written: in memory while it is small, then in OPFS. */
export class Draft implements OutputFile {
  readonly #place: (stored: Stored) => Promise<void>;
  readonly #keep: (bytes: Uint8Array) => Contents;
  #bytes = new Uint8Array(0);
  #length = 0;
  #disk: DiskFile | undefined;
  #hasTriedDisk = false;
  #sealed: Stored | undefined;
  #isPlaced = false;
  #latest: Promise<unknown> = Promise.resolve();

  /** `keep` copies the bytes of a file that ends in memory. */
  constructor(place: (stored: Stored) => Promise<void>, keep: (bytes: Uint8Array) => Contents) {
    [this.#place, this.#keep] = [place, keep];
  }

  write(offset: number, bytes: Uint8Array): Promise<void> {
    return this.#inOrder(async () => {
      const end = offset + bytes.length;
      if (end > IN_MEMORY_BYTES && !this.#hasTriedDisk) await this.#moveToDisk();
      if (this.#disk) return this.#disk.write(offset, bytes);
      if (end > this.#bytes.length) this.#grow(end);
      this.#bytes.set(bytes, offset);
      this.#length = Math.max(this.#length, end);
    });
  }

  read(start: number, end: number): Promise<Uint8Array> {
    return this.#inOrder(async () => {
      if (this.#sealed) return new BlobReader().read(this.#sealed.contents, start, end);
      return this.#disk?.read(start, end) ?? this.#bytes.slice(start, Math.min(end, this.#length));
    });
  }

  async seal(): Promise<void> {
    await this.#inOrder(() => this.#finish());
  }

  commit(): Promise<void> {
    return this.#inOrder(async () => {
      await this.#place(await this.#finish());
      this.#isPlaced = true;
    });
  }

  discard(): Promise<void> {
    return this.#inOrder(async () => {
      this.#bytes = new Uint8Array(0);
      if (!this.#isPlaced) await this.#disk?.erase();
    });
  }

  #inOrder<T>(use: () => Promise<T>): Promise<T> {
    return (this.#latest = this.#latest.then(use, use));
  }

  #grow(end: number): void {
    if (end > MOST_BYTES_WITHOUT_DISK)
      throw new SwatheError(
        "too_large",
        "a file over 1 GiB needs the browser's storage, which this page is not given",
      );
    const former = this.#bytes;
    (this.#bytes = new Uint8Array(2 ** Math.ceil(Math.log2(end)))).set(former);
  }

  async #moveToDisk(): Promise<void> {
    this.#hasTriedDisk = true;
    this.#disk = await createOnDisk();
    if (!this.#disk) return;
    await this.#disk.write(0, this.#bytes.subarray(0, this.#length));
    this.#bytes = new Uint8Array(0);
  }

  async #finish(): Promise<Stored> {
    this.#sealed ??= this.#disk
      ? { contents: await this.#disk.finish(), erase: this.#disk.erase }
      : { contents: this.#keep(this.#bytes.subarray(0, this.#length)) };
    this.#bytes = new Uint8Array(0);
    return this.#sealed;
  }
}
