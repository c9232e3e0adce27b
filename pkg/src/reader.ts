import type { Column } from "./columns.js";
import { SwatheError } from "./error.js";
import { REGISTERED, isListOfNames } from "./options.js";

/** The file that a reader is given, whether it is local, remote or in memory. */
export interface ReaderFile {
  /** The file's name, without its folder. */
  readonly name: string;
  readonly size: number;
  /** The bytes from `start` up to `end`, which may lie past the file's end. Default: all of them. */
  read(start?: number, end?: number): Promise<Uint8Array>;
}

/** Columns of equal length. Typed arrays keep their type, and plain arrays become `Float64Array`s. */
export type ReaderChunk = Record<"x" | "y" | "z", Column | number[]> &
  Record<string, Column | number[] | number>;

/** West, east, south and north. Anything after those is ignored. */
export type ReaderBounds = readonly [number, number, number, number, ...number[]];

/** Extend this to read a format of your own, and pass the class to `registerReader`. */
export abstract class BaseReader {
  /** What the `reader` argument calls it. */
  declare name: string;
  /** The endings of its files' names. They outrank the built-in formats. */
  declare extensions: readonly string[];
  /** The names of the reader arguments that it takes. */
  declare argNames?: readonly string[];
  /** Its files' CRS, in any form that `src_srs` takes. `extractBounds` may set it for each file. */
  declare crs?: string | number;

  /** The file to read. It is set before each call, as are `path` and `args`. */
  declare readonly file: ReaderFile;
  /** The file's path or URL, unless it is in memory. */
  declare readonly path: string | undefined;
  declare readonly args: Record<string, unknown>;

  /** The file's points from its start. Every chunk has the same columns. */
  abstract readChunks(): AsyncIterable<ReaderChunk> | Iterable<ReaderChunk>;

  /** The file's bounds, if a header tells them. A region that misses them skips the file. */
  extractBounds?(): ReaderBounds | undefined | Promise<ReaderBounds | undefined>;
}

/** A reader's class, or an instance to copy. */
export type ReaderDefinition = (new () => BaseReader) | BaseReader;

export interface RegisteredReader {
  /** What the core needs to know. */
  description: { name: string; extensions: string[]; arguments: string[]; origin: string; revision: string };
  create(): BaseReader;
}

/** Checks a definition. Its name and lists may be static fields or instance fields. */
export function describeReader(definition: ReaderDefinition, origin = REGISTERED): RegisteredReader {
  const create = () =>
    typeof definition === "function"
      ? new definition()
      : (Object.create(Object(definition) as object) as BaseReader);
  const sample = create();
  const statics = sample.constructor as Partial<BaseReader>;
  const {
    name = statics.name,
    extensions = statics.extensions,
    argNames: names = statics.argNames ?? [],
  } = sample;
  if (
    typeof name !== "string" ||
    !name ||
    !isListOfNames(extensions) ||
    !isListOfNames(names) ||
    typeof sample.readChunks !== "function"
  ) {
    throw new SwatheError(
      "invalid_argument",
      "a reader needs a `name`, a list of `extensions` and `readChunks()`",
    );
  }
  // The revision is the reader's source text, so editing the reader makes its sidecars stale.
  const revision = sample.constructor.toString() + sample.readChunks.toString();
  return { description: { name, extensions, arguments: names, origin, revision }, create };
}
