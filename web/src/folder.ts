import { BlobReader, type Contents, SMALL_BYTES, identityOf, sizeOf } from "../../pkg/src/blobs.js";
import { SwatheError } from "../../pkg/src/error.js";
import { byLocation, locate } from "../../pkg/src/given.js";
import type { Entry, Folder, OutputFile } from "../../pkg/src/runtime.js";
import { Draft, type Stored } from "./draft.js";

/** What is written below this, which is sidecars, lasts as long as the page. */
export const CACHE = "/.cache";
const MOST_CACHED_FILES = 1000;
/** Past this a run's small files become blobs too, which a browser can move to disk. */
const MOST_KEPT_BYTES = 64 << 20;

const cached = new Map<string, Stored>();

/** A run's files. It starts with only those that the user gave, and leaves only those that it hands over. */
export class RunFolder implements Folder {
  readonly isTransient = true;
  readonly isWindows = false;
  readonly #given = new Set<Contents | undefined>();
  readonly #blobs = new BlobReader();
  readonly #files = new Map<string, Stored>();
  /** The names in each folder. */
  readonly #folders = new Map([["/", new Set<string>()]]);
  #keptBytes = 0;

  constructor(given: Iterable<File>) {
    for (const [location, contents] of byLocation(given)) {
      this.#put(location, { contents });
      this.#given.add(contents);
    }
  }

  /** A source that is none of the given files is an address, relative to the page. */
  pathOf(source: string | URL): string {
    const text = String(source);
    const isAddress = /^[a-z][a-z0-9]+:\/\//i.test(text);
    const isPattern = this.#files.size > 0 && /[*?[]/.test(text);
    if (isAddress || isPattern || this.#files.has(locate(text)) || this.#folders.has(locate(text)))
      return text;
    return new URL(text, globalThis.document?.baseURI ?? location.href).href;
  }

  async inspect(path: string): Promise<Entry | undefined> {
    const location = locate(path);
    if (/^(blob|data):/.test(path) && !this.#files.has(location))
      this.#files.set(location, { contents: await (await fetch(path)).blob() });
    const contents = this.#shelf(location).get(location)?.contents;
    if (!contents && !this.#folders.has(location)) return undefined;
    const stamp = { etag: contents && identityOf(contents) };
    const size = contents ? sizeOf(contents) : 0;
    return { name: path, location, directory: !contents, size, stamp, is_given: this.#given.has(contents) };
  }

  list(location: string): Promise<string[]> {
    return Promise.resolve([...(this.#folders.get(location) ?? [])]);
  }

  async read(location: string, start: number, end: number): Promise<Uint8Array> {
    return this.#blobs.read(this.#existing(location).contents, start, end);
  }

  create(name: string, overwrite: boolean): Promise<OutputFile> {
    return Promise.resolve(new Draft((stored) => this.#place(locate(name), stored, overwrite), this.#keep));
  }

  async writeWhole(path: string, bytes: Uint8Array): Promise<void> {
    await this.#place(locate(path), { contents: this.#keep(bytes) }, true);
    for (const oldest of cached.keys()) if (cached.size > MOST_CACHED_FILES) cached.delete(oldest);
  }

  createFolder(path: string): Promise<void> {
    return Promise.resolve(void this.#folderAt(locate(path)));
  }

  /** Nothing is left from an earlier run to go on with. It looks empty until it is committed. */
  openInPlace(path: string): Promise<OutputFile> {
    this.#put(locate(path), { contents: new Uint8Array() });
    return this.create(path, true);
  }

  async rename(from: string, to: string, overwrite: boolean): Promise<void> {
    await this.#place(locate(to), this.#existing(locate(from)), overwrite);
    this.#take(locate(from));
  }

  async remove(path: string): Promise<void> {
    await this.#take(locate(path))?.erase?.();
  }

  scratch(): Promise<OutputFile> {
    return Promise.resolve(new Draft(() => Promise.resolve(), this.#keep));
  }

  handOver(name: string): File | undefined {
    const stored = this.#files.get(locate(name));
    delete stored?.erase;
    return stored && new File([stored.contents as BlobPart], split(locate(name))[1]);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#files.values()].map(async (stored) => stored.erase?.()));
  }

  readonly #keep = (bytes: Uint8Array): Contents =>
    bytes.length <= SMALL_BYTES && (this.#keptBytes += bytes.length) <= MOST_KEPT_BYTES
      ? bytes.slice()
      : new Blob([bytes as BlobPart]);

  #shelf(location: string): Map<string, Stored> {
    return location.startsWith(`${CACHE}/`) ? cached : this.#files;
  }

  #existing(location: string): Stored {
    const stored = this.#shelf(location).get(location);
    if (!stored) throw new SwatheError("not_found", "no such file");
    return stored;
  }

  async #place(location: string, stored: Stored, overwrite: boolean): Promise<void> {
    const former = this.#shelf(location).get(location);
    if (former && !overwrite) throw new SwatheError("output_exists", "it was created earlier in the run");
    this.#put(location, stored);
    await former?.erase?.();
  }

  #put(location: string, stored: Stored): void {
    const [folder, name] = split(location);
    this.#shelf(location).set(location, stored);
    if (this.#shelf(location) !== cached) this.#folderAt(folder).add(name);
  }

  #take(location: string): Stored | undefined {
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

function split(location: string): [folder: string, name: string] {
  const slash = location.lastIndexOf("/");
  return [location.slice(0, slash) || "/", location.slice(slash + 1)];
}
