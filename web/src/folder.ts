import { type Contents, answerRead, identityOf, sizeOf } from "../../pkg/src/contents.js";
import { SwatheError } from "../../pkg/src/error.js";
import { byLocation, normalize } from "../../pkg/src/memory-files.js";
import type { Entry, Folder, OpenFile } from "../../pkg/src/runtime.js";
import { BrowserFile, type Destination, type StoredFile } from "./browser-file.js";

/** The folder of sidecars. Its files are shared by all runs, and last as long as the page. */
export const CACHE = "/.cache";
const MOST_CACHED_FILES = 1000;
/** A file of at most this size costs less to hold as bytes than to read back from a blob. */
const SMALL_BYTES = 256 << 10;
/** Past this total, a run's small files become blobs too, which a browser can move to disk. */
const MOST_KEPT_BYTES = 64 << 20;

const cached = new Map<string, StoredFile>();

/** A run's files. It starts with only those that the user gave, and leaves only those that it hands over. */
export class RunFolder implements Folder, Destination {
  readonly isTransient = true;
  readonly isWindows = false;
  readonly #usersFiles = new Set<Contents | undefined>();
  readonly #files = new Map<string, StoredFile>();
  /** The names in each folder. */
  readonly #folders = new Map([["/", new Set<string>()]]);
  #keptBytes = 0;

  constructor(files: Iterable<File>) {
    for (const [location, contents] of byLocation(files)) {
      this.#put(location, { contents });
      this.#usersFiles.add(contents);
    }
  }

  /** A source that is none of the given files is an address, relative to the page. */
  pathOf(source: string | URL): string {
    const text = String(source);
    const isAddress = /^[a-z][a-z0-9]+:\/\//i.test(text);
    const isPattern = this.#files.size > 0 && /[*?[]/.test(text);
    if (isAddress || isPattern || this.#files.has(normalize(text)) || this.#folders.has(normalize(text)))
      return text;
    return new URL(text, globalThis.document?.baseURI ?? location.href).href;
  }

  async inspect(path: string): Promise<Entry | undefined> {
    const location = normalize(path);
    if (/^(blob|data):/.test(path) && !this.#files.has(location))
      this.#files.set(location, { contents: await (await fetch(path)).blob() });
    const contents = this.#mapFor(location).get(location)?.contents;
    if (!contents && !this.#folders.has(location)) return undefined;
    const stamp = { etag: contents && identityOf(contents) };
    const size = contents ? sizeOf(contents) : 0;
    return {
      name: path,
      location,
      directory: !contents,
      size,
      stamp,
      is_given: this.#usersFiles.has(contents),
    };
  }

  list(location: string): Promise<string[]> {
    return Promise.resolve([...(this.#folders.get(location) ?? [])]);
  }

  read(location: string, start: number, end: number): Promise<Contents> {
    return new Promise((resolve) => resolve(answerRead(this.#existing(location).contents, start, end)));
  }

  createNew(): Promise<OpenFile> {
    return Promise.resolve(new BrowserFile(this));
  }

  createFolder(path: string): Promise<void> {
    const location = normalize(path);
    // The cache is not listed, so that a glob or a directory among the sources never matches it.
    if (!isInCache(location)) this.#folderAt(location);
    return Promise.resolve();
  }

  isReadOnly(): boolean {
    return false;
  }

  /** No earlier run leaves a file to resume, so this always starts a new one. It looks empty until it is closed. */
  openInPlace(path: string): Promise<OpenFile> {
    this.#put(normalize(path), { contents: new Uint8Array() });
    return Promise.resolve(new BrowserFile(this, path));
  }

  async rename(from: string, to: string, overwrite: boolean): Promise<void> {
    await this.place(to, this.#existing(normalize(from)), overwrite);
    this.#take(normalize(from));
  }

  async remove(path: string): Promise<void> {
    await this.#take(normalize(path))?.erase?.();
  }

  scratch(): Promise<OpenFile> {
    return Promise.resolve(new BrowserFile(this));
  }

  handOver(name: string): File | undefined {
    const stored = this.#files.get(normalize(name));
    delete stored?.erase;
    return stored && new File([stored.contents as BlobPart], split(normalize(name))[1]);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#files.values()].map(async (stored) => stored.erase?.()));
  }

  keep(bytes: Uint8Array): Contents {
    return bytes.length <= SMALL_BYTES && (this.#keptBytes += bytes.length) <= MOST_KEPT_BYTES
      ? bytes.slice()
      : new Blob([bytes as BlobPart]);
  }

  #mapFor(location: string): Map<string, StoredFile> {
    return isInCache(location) ? cached : this.#files;
  }

  #existing(location: string): StoredFile {
    const stored = this.#mapFor(location).get(location);
    if (!stored) throw new SwatheError("not_found", "no such file");
    return stored;
  }

  async place(path: string, stored: StoredFile, overwrite: boolean): Promise<void> {
    const location = normalize(path);
    const former = this.#mapFor(location).get(location);
    if (former && !overwrite) throw new SwatheError("output_exists", "it was created earlier in the run");
    this.#put(location, stored);
    await former?.erase?.();
    for (const [oldest, file] of cached) {
      if (cached.size <= MOST_CACHED_FILES) break;
      cached.delete(oldest);
      await file.erase?.();
    }
  }

  #put(location: string, stored: StoredFile): void {
    const [folder, name] = split(location);
    this.#mapFor(location).set(location, stored);
    if (this.#mapFor(location) !== cached) this.#folderAt(folder).add(name);
  }

  #take(location: string): StoredFile | undefined {
    const [[folder, name], stored] = [split(location), this.#files.get(location)];
    if (this.#files.delete(location)) this.#folders.get(folder)?.delete(name);
    return stored;
  }

  #folderAt(location: string): Set<string> {
    let names = this.#folders.get(location);
    if (!names) {
      const [parent, name] = split(location);
      this.#folderAt(parent).add(name);
      this.#folders.set(location, (names = new Set()));
    }
    return names;
  }
}

function isInCache(location: string): boolean {
  return location.startsWith(`${CACHE}/`);
}

function split(location: string): [folder: string, name: string] {
  const slash = location.lastIndexOf("/");
  return [location.slice(0, slash) || "/", location.slice(slash + 1)];
}
