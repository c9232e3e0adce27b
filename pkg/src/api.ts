import type { Indexed, Info, ReaderArgs, RunOptions, WindowOptions } from "../generated/types.js";
import type { PointChunk } from "./chunks.js";
import { Engine, type HostOptions } from "./engine.js";
import { RasterStream } from "./raster.js";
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
  /** Decodes everything, for true bounds, classes and the statistics of columns or bands. */
  scan?: boolean;
}

export interface RasterOptions extends Omit<ReadOptions, "columns">, WindowOptions {}

/** The package's functions. */
export interface Api {
  read: <const C extends string = string>(source: Source, options?: ReadOptions<C>) => Stream<PointChunk<C>>;
  readRaster: (source: Source, options?: RasterOptions) => RasterStream;
  info: (source: Source, options?: InfoOptions) => Promise<Info>;
  index: (source: Source, options?: Omit<ReadOptions, "region">) => Promise<Indexed>;
  registerReader: (reader: ReaderDefinition) => void;
}

export function createApi(runtime: Runtime): Api {
  const engine = new Engine(runtime);
  return {
    read: (source, options) => new Stream(engine, { source, options: { ...options }, hooks: [] }),
    readRaster: (source, options) => new RasterStream(engine, source, { ...options }),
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
