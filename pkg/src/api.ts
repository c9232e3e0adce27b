import type { Indexed, Info, ReaderArgs, RunOptions } from "../generated/types.js";
import type { PointChunk } from "./chunks.js";
import { Engine, type HostOptions } from "./engine.js";
import { type ReaderDefinition, describeReader } from "./reader.js";
import type { Runtime } from "./runtime.js";
import type { Source } from "./sources.js";
import { Stream } from "./stream.js";

export interface ReadOptions<C extends string = string>
  extends Omit<RunOptions, "columns" | "headers">, ReaderArgs, HostOptions {
  /** The columns of streamed points. Fewer are faster. Default: all that the file has. */
  columns?: readonly C[];
}

export interface InfoOptions extends ReadOptions {
  /** Decodes every point, for true bounds, classes and column statistics. */
  scan?: boolean;
}

/** The package's functions. */
export interface Api {
  read: <const C extends string = string>(source: Source, options?: ReadOptions<C>) => Stream<PointChunk<C>>;
  info: (source: Source, options?: InfoOptions) => Promise<Info>;
  index: (source: Source, options?: Omit<ReadOptions, "region">) => Promise<Indexed>;
  registerReader: (reader: ReaderDefinition) => void;
}

export function createApi(runtime: Runtime): Api {
  const engine = new Engine(runtime);
  return {
    read: (source, options) => new Stream(engine, { source, options: { ...options }, hooks: [] }),
    async info(source, { scan = false, ...options } = {}) {
      return (await engine.complete({ action: scan ? "scan" : "info", source, options, hooks: [] }))
        .result as Info;
    },
    async index(source, options = {}) {
      return (await engine.complete({ action: "index", source, options, hooks: [] })).result as Indexed;
    },
    registerReader: (reader) => void engine.readers.push(describeReader(reader)),
  };
}
