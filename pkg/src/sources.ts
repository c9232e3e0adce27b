import type { HookArgs, ReaderArgs } from "../generated/types.js";
import { SwatheError } from "./error.js";
import type { MemoryFiles } from "./memory-files.js";
import type { Folder } from "./runtime.js";
import { type ByteStream, Spooled, isByteStream } from "./spool.js";

/** A path, a directory, a glob, a URL, or a file's contents, whole or as a stream. */
export type SingleSource = string | URL | Blob | Uint8Array | ArrayBuffer | Spooled | ByteStream;

/** Whether a source is a file's contents, which can be read any number of times. */
export function isContents(source: unknown): source is Blob | Uint8Array | ArrayBuffer | Spooled {
  return [Blob, Uint8Array, ArrayBuffer, Spooled].some((kind) => source instanceof (kind as typeof Blob));
}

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

/** `HookCall` of the core's `Job`. */
export interface HookCall {
  name: string;
  args: unknown;
}

/** One source or several. `{ source, weight: 2 }` gives a source its own reader arguments. */
export type Source =
  SingleSource | ({ source: SingleSource } & ReaderArgs) | ModuleSource | readonly Source[];

/** The core's inputs for a `Source`. Blobs, bytes and streams are added to `memoryFiles`. */
export function toInputs(sources: unknown, folder: Folder, memoryFiles: MemoryFiles) {
  const inputs: { path: string; args: object; module?: true; hooks?: HookCall[] }[] = [];
  const add = (source: unknown, args: object): void => {
    if (Array.isArray(source)) {
      for (const each of source) add(each, args);
    } else if (typeof source === "string" || source instanceof URL) {
      inputs.push({ path: folder.pathOf(source), args });
    } else if (isContents(source)) {
      inputs.push({ path: memoryFiles.add(source, inputs.length), args });
    } else if (isByteStream(source)) {
      inputs.push({ path: memoryFiles.addStream(source, inputs.length), args });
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
        "a path, a URL, a File, a Blob, a Uint8Array, a stream, { source, ...readerArgs }, { module, args } or a list of those";
      throw new SwatheError("invalid_argument", `a source is ${expected}`);
    }
  };
  add(sources, {});
  return inputs;
}
