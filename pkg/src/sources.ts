import type { HookArgs, ReaderArgs } from "../generated/types.js";
import { BlobReader, identityOf, sizeOf } from "./blobs.js";
import { SwatheError } from "./error.js";
import type { Entry, Folder } from "./runtime.js";

/** A path, a directory, a glob, a URL, or a file's contents. */
export type SingleSource = string | URL | Blob | Uint8Array | ArrayBuffer;

/** A hook or a preset: its name, a string such as `checksum:algo=md5`, or its name and arguments. */
export type Hook =
  | string
  | { [Name in keyof HookArgs]: { name: Name; args?: HookArgs[Name] } }[keyof HookArgs]
  | { name: string & {}; args?: object };

/** A data module or a bundle, with its arguments and the hooks that are for it alone. */
export interface ModuleSource {
  module: string;
  args?: object;
  hooks?: readonly Hook[];
}

/** `HookCall` of the pipeline crate. */
export interface HookCall {
  name: string;
  args: unknown;
}

/** One source or several. `{ source, weight: 2 }` gives a source its own reader arguments. */
export type Source =
  SingleSource | ({ source: SingleSource } & ReaderArgs) | ModuleSource | readonly Source[];

/** A source that has no path. */
export interface InMemory {
  name: string;
  location: string;
  size: number;
  stamp: Entry["stamp"];
  read(start: number, end: number): Promise<Uint8Array>;
}

/** The core's inputs. Contents stay here, under keys that no path can equal. */
export function resolveSources(sources: Source, folder: Folder) {
  const inputs: { path: string; args: object; module?: true; hooks?: HookCall[] }[] = [];
  const inMemory = new Map<string, InMemory>();
  const blobs = new BlobReader();
  const add = (source: unknown, args: object): void => {
    if (Array.isArray(source)) {
      for (const each of source) add(each, args);
    } else if (typeof source === "string" || source instanceof URL) {
      inputs.push({ path: folder.pathOf(source), args });
    } else if (source instanceof Blob || source instanceof Uint8Array || source instanceof ArrayBuffer) {
      // A blob never changes, so its sidecar holds for as long as the blob does.
      const etag = folder.isTransient && source instanceof Blob ? identityOf(source) : undefined;
      const path = `\0${inputs.length}`;
      const held = {
        ...hold(source, `source ${inputs.length + 1}`, blobs),
        location: path + (etag ?? ""),
        stamp: { etag },
      };
      inMemory.set(path, held).set(held.location, held);
      inputs.push({ path, args });
    } else if (source instanceof Object && "source" in source) {
      const { source: inner, ...own } = source;
      add(inner, { ...args, ...own });
    } else if (source instanceof Object && "module" in source) {
      const { module, args: own, hooks = [], ...others } = source as ModuleSource;
      const call = (hook: Hook): HookCall => ({
        args: null,
        ...(typeof hook === "string" ? { name: hook } : hook),
      });
      inputs.push({
        path: module,
        module: true,
        args: { ...args, ...others, ...own },
        hooks: hooks.map(call),
      });
    } else {
      const expected =
        "a path, a URL, a File, a Blob, a Uint8Array, { source, ...readerArgs }, { module, args } or a list of those";
      throw new SwatheError("invalid_argument", `a source is ${expected}`);
    }
  };
  add(sources, {});
  return { inputs, inMemory };
}

function hold(
  source: Blob | Uint8Array | ArrayBuffer,
  name: string,
  blobs: BlobReader,
): Omit<InMemory, "location" | "stamp"> {
  const contents = source instanceof ArrayBuffer ? new Uint8Array(source) : source;
  return {
    name: source instanceof Blob && "name" in source ? String(source.name) : name,
    size: sizeOf(contents),
    read: (start, end) => blobs.read(contents, start, end),
  };
}
