import type { ReaderArgs } from "../generated/types.js";
import { SwatheError } from "./error.js";
import type { Runtime } from "./runtime.js";

/** A path, a directory, a glob, a URL, or a file's contents. */
export type SingleSource = string | URL | Blob | Uint8Array | ArrayBuffer;

/** One source or several. `{ source, weight: 2 }` gives a source its own reader arguments. */
export type Source = SingleSource | ({ source: SingleSource } & ReaderArgs) | readonly Source[];

/** A source that has no path. */
export interface InMemory {
  name: string;
  size: number;
  read(start: number, end: number): Promise<Uint8Array>;
}

/** The core's inputs. Contents stay here, under keys that no path can equal. */
export function resolveSources(sources: Source, runtime: Runtime) {
  const inputs: { path: string; args: object }[] = [];
  const inMemory = new Map<string, InMemory>();
  const add = (source: unknown, args: object): void => {
    if (Array.isArray(source)) {
      for (const each of source) add(each, args);
    } else if (typeof source === "string" || source instanceof URL) {
      inputs.push({ path: runtime.pathOf(source), args });
    } else if (source instanceof Blob || source instanceof Uint8Array || source instanceof ArrayBuffer) {
      const path = `\0${inputs.length}`;
      inMemory.set(path, hold(source, `source ${inputs.length + 1}`));
      inputs.push({ path, args });
    } else if (source instanceof Object && "source" in source) {
      const { source: inner, ...own } = source;
      add(inner, { ...args, ...own });
    } else {
      const expected =
        "a path, a URL, a File, a Blob, a Uint8Array, { source, ...readerArgs } or a list of those";
      throw new SwatheError("invalid_argument", `a source is ${expected}`);
    }
  };
  add(sources, {});
  return { inputs, inMemory };
}

function hold(source: Blob | Uint8Array | ArrayBuffer, name: string): InMemory {
  if (source instanceof Blob) {
    const read = async (start: number, end: number) =>
      new Uint8Array(await source.slice(start, end).arrayBuffer());
    return { name: "name" in source ? String(source.name) : name, size: source.size, read };
  }
  const bytes = source instanceof ArrayBuffer ? new Uint8Array(source) : source;
  return { name, size: bytes.length, read: (start, end) => Promise.resolve(bytes.subarray(start, end)) };
}
