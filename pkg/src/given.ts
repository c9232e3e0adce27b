// Contents that a program hands over. Their paths start with NUL, so none leads to a disk or the network.
import { BlobReader, type Contents, identityOf, sizeOf } from "./blobs.js";
import { SwatheError } from "./error.js";
import type { Entry } from "./runtime.js";

const MARK = "\0";

export function isInMemory(path: string): boolean {
  return path.startsWith(MARK);
}

/** The one spelling of a path, from the root. */
export function locate(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

/** The option `files`, by where each lies in the folder that they make up. */
export function byLocation(files: Iterable<File>): Map<string, File> {
  const located = new Map<string, File>();
  for (const file of files) {
    if (!(file instanceof File)) throw new SwatheError("invalid_argument", "`files` is a list of Files");
    const name = file.webkitRelativePath || file.name;
    if ((located.get(locate(name)) ?? file) !== file)
      throw new SwatheError("invalid_argument", "two of `files` have this name", { file: name });
    located.set(locate(name), file);
  }
  return located;
}

/** A run's sources that have no path, and the `files` that are all that those may refer to. */
export class Given {
  readonly #blobs = new BlobReader();
  readonly #sources = new Map<string, { entry: Entry; contents: Contents }>();
  readonly #files: Map<string, File>;
  /** The names in each folder of the files. */
  readonly #folders = new Map([["/", new Set<string>()]]);
  readonly #isTransient: boolean;

  /** Where all that is written `isTransient`, a blob may have a sidecar. */
  constructor(files: Iterable<File>, isTransient: boolean) {
    [this.#files, this.#isTransient] = [byLocation(files), isTransient];
    for (const location of this.#files.keys()) {
      for (const { 1: name = "", index } of location.matchAll(/\/([^/]+)/g)) {
        const folder = location.slice(0, index) || "/";
        this.#folders.set(folder, (this.#folders.get(folder) ?? new Set()).add(name));
      }
    }
  }

  /** Takes the source at `index` among the inputs, and gives its path. */
  add(source: Contents | ArrayBuffer, index: number): string {
    const contents = source instanceof ArrayBuffer ? new Uint8Array(source) : source;
    const { name = `source ${index + 1}`, webkitRelativePath } = contents as Partial<File>;
    const path = `${MARK}${index}`;
    const entry = this.#entry(name, path, webkitRelativePath || name, contents);
    this.#sources.set(path, { entry, contents }).set(entry.location, { entry, contents });
    return path;
  }

  inspect(path: string): Entry | undefined {
    const location = within(path);
    const [source, file] = [this.#sources.get(path), this.#files.get(location)];
    if (source) return source.entry;
    if (file) return this.#entry(location.slice(1), MARK, location, file);
    if (!this.#folders.has(location)) return undefined;
    return { name: location.slice(1), location: MARK + location, directory: true, size: 0, stamp: {} };
  }

  list(location: string): string[] {
    return [...(this.#folders.get(within(location)) ?? [])];
  }

  async read(location: string, start: number, end: number): Promise<Uint8Array> {
    const contents = this.#sources.get(location)?.contents ?? this.#files.get(within(location));
    if (!contents) throw new SwatheError("not_found", "no such file");
    return this.#blobs.read(contents, start, end);
  }

  #entry(name: string, root: string, place: string, contents: Contents): Entry {
    // A blob never changes, so its sidecar holds for as long as the blob does.
    const etag = this.#isTransient && contents instanceof Blob ? identityOf(contents) : undefined;
    const location = root + (etag ?? "") + locate(place);
    return { name, location, directory: false, size: sizeOf(contents), stamp: { etag }, is_given: true };
  }
}

/** Where a path in memory leads among the files. */
function within(path: string): string {
  return locate(path.replace(/^[^/]*/, ""));
}
