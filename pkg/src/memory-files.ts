// Sources that a program gives as blobs, bytes or streams. Their paths start with NUL, so none leads to a disk or the network.
import { type Contents, answerRead, identityOf, sizeOf } from "./contents.js";
import { SwatheError } from "./error.js";
import type { Entry, Runtime } from "./runtime.js";
import { type ByteStream, Spooled, deferErrors } from "./spool.js";

const PREFIX = "\0";

export function isInMemory(path: string): boolean {
  return path.startsWith(PREFIX);
}

/** A path from the root, with forward slashes and without `.` or `..`. */
export function normalize(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

/** The option `files`, each under its normalised path. */
export function byLocation(files: Iterable<File>): Map<string, File> {
  const located = new Map<string, File>();
  for (const file of files) {
    if (!(file instanceof File)) throw new SwatheError("invalid_argument", "`files` is a list of Files");
    const name = file.webkitRelativePath || file.name;
    if ((located.get(normalize(name)) ?? file) !== file)
      throw new SwatheError("invalid_argument", "two of `files` have this name", { file: name });
    located.set(normalize(name), file);
  }
  return located;
}

/** A run's sources that have no path, and the `files` that those sources may refer to. */
export class MemoryFiles {
  readonly #sources = new Map<string, { entry: Entry; contents: Contents | Spooled }>();
  /** The sources that are streams, by their places among the inputs. */
  readonly #streams = new Map<number, ByteStream>();
  readonly #spooled: Spooled[] = [];
  readonly #files: Map<string, File>;
  /** The names in each folder that the files' paths imply. */
  readonly #folders = new Map([["/", new Set<string>()]]);
  readonly #isTransient: boolean;

  /** If the run's folder `isTransient`, a blob may have a sidecar there. */
  constructor(files: Iterable<File>, isTransient: boolean) {
    [this.#files, this.#isTransient] = [byLocation(files), isTransient];
    for (const location of this.#files.keys()) {
      for (const { 1: name = "", index } of location.matchAll(/\/([^/]+)/g)) {
        const folder = location.slice(0, index) || "/";
        this.#folders.set(folder, (this.#folders.get(folder) ?? new Set()).add(name));
      }
    }
  }

  /** Adds the source that is at `index` among the inputs, and returns its path. */
  add(source: Contents | ArrayBuffer | Spooled, index: number): string {
    const contents = source instanceof ArrayBuffer ? new Uint8Array(source) : source;
    const { name = `source ${index + 1}`, webkitRelativePath } = contents as Partial<File>;
    const path = `${PREFIX}${index}`;
    const entry = this.#entry(name, path, webkitRelativePath || name, contents);
    this.#sources.set(path, { entry, contents }).set(entry.location, { entry, contents });
    return path;
  }

  /** Like `add`. The stream is there to read once `receiveStreams` is done. */
  addStream(stream: ByteStream, index: number): string {
    deferErrors(stream);
    this.#streams.set(index, stream);
    return `${PREFIX}${index}`;
  }

  async receiveStreams(runtime: Runtime, signal: AbortSignal | undefined): Promise<void> {
    for (const [index, stream] of this.#streams) {
      // A stream of a file has that file's `path`.
      const { path } = stream as { path?: unknown };
      const name = typeof path === "string" ? normalize(path).replace(/.*\//, "") : `source ${index + 1}`;
      const spooled = await Spooled.of(runtime, stream, { name, signal });
      this.#spooled.push(spooled);
      this.add(spooled, index);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#spooled.map((spooled) => spooled.close()));
  }

  inspect(path: string): Entry | undefined {
    const location = amongFiles(path);
    const [source, file] = [this.#sources.get(path), this.#files.get(location)];
    if (source) return source.entry;
    if (file) return this.#entry(location.slice(1), PREFIX, location, file);
    if (!this.#folders.has(location)) return undefined;
    return { name: location.slice(1), location: PREFIX + location, directory: true, size: 0, stamp: {} };
  }

  list(location: string): string[] {
    return [...(this.#folders.get(amongFiles(location)) ?? [])];
  }

  read(location: string, start: number, end: number): Contents | Promise<Contents> {
    const contents = this.#sources.get(location)?.contents ?? this.#files.get(amongFiles(location));
    if (!contents) throw new SwatheError("not_found", "no such file");
    return contents instanceof Spooled ? contents.read(start, end) : answerRead(contents, start, end);
  }

  #entry(name: string, root: string, path: string, contents: Contents | Spooled): Entry {
    // A blob never changes, so its sidecar holds for as long as the blob does.
    const etag = this.#isTransient && contents instanceof Blob ? identityOf(contents) : undefined;
    const location = root + (etag ?? "") + normalize(path);
    const size = contents instanceof Spooled ? contents.size : sizeOf(contents);
    return { name, location, directory: false, size, stamp: { etag }, is_given: true };
  }
}

/** The normalised path among the `files` that a path in memory refers to. */
function amongFiles(path: string): string {
  return normalize(path.replace(/^[^/]*/, ""));
}
