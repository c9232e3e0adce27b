import { type Contents, answerRead } from "../../pkg/src/contents.js";
import { SwatheError } from "../../pkg/src/error.js";
import type { OpenFile } from "../../pkg/src/runtime.js";
import { type OpfsFile, createInOpfs } from "./opfs.js";

/** A longer file moves to OPFS, which takes a worker's start and some milliseconds for each file. */
const IN_MEMORY_BYTES = 16 << 20;
/** The limit where there is no OPFS: on plain http, and in some private windows. */
const MOST_BYTES_WITHOUT_DISK = 1 << 30;

/** A finished file. */
export interface StoredFile {
  contents: Contents;
  /** Removes it from OPFS. */
  erase?: () => Promise<void>;
}

/** The folder that a file belongs to. */
export interface Destination {
  /** Copies the bytes of a file that ends in memory. */
  keep(bytes: Uint8Array): Contents;
  place(path: string, file: StoredFile, overwrite: boolean): Promise<void>;
}

/** A file being written: in memory while it is small, then in OPFS. */
export class BrowserFile implements OpenFile {
  readonly #destination: Destination;
  readonly #ownPath: string | undefined;
  #bytes = new Uint8Array(0);
  #length = 0;
  #disk: OpfsFile | undefined;
  #hasTriedDisk = false;
  #finished: StoredFile | undefined;
  #isPlaced = false;
  #latest: Promise<unknown> = Promise.resolve();

  /** A file with an `ownPath` appears there when it is closed. Any other appears only if it is renamed. */
  constructor(destination: Destination, ownPath?: string) {
    this.#destination = destination;
    this.#ownPath = ownPath;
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

  read(start: number, end: number): Promise<Contents> {
    return this.#inOrder(async () => {
      if (this.#finished) return answerRead(this.#finished.contents, start, end);
      return this.#disk?.read(start, end) ?? this.#bytes.slice(start, Math.min(end, this.#length));
    });
  }

  async close(): Promise<void> {
    if (this.#ownPath === undefined) await this.#inOrder(() => this.#finish());
    else await this.rename(this.#ownPath, true);
  }

  rename(to: string, overwrite: boolean): Promise<void> {
    return this.#inOrder(async () => {
      await this.#destination.place(to, await this.#finish(), overwrite);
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
    this.#disk = await createInOpfs();
    if (!this.#disk) return;
    await this.#disk.write(0, this.#bytes.subarray(0, this.#length));
    this.#bytes = new Uint8Array(0);
  }

  async #finish(): Promise<StoredFile> {
    this.#finished ??= this.#disk
      ? { contents: await this.#disk.finish(), erase: this.#disk.erase }
      : { contents: this.#destination.keep(this.#bytes.subarray(0, this.#length)) };
    this.#bytes = new Uint8Array(0);
    return this.#finished;
  }
}
