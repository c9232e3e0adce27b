import type {
  Catalog,
  Indexed,
  Info,
  Listing,
  ReaderArgs,
  RunOptions,
  WindowOptions,
} from "../generated/types.js";
import { runBatchesOn } from "./batch-window.js";
import type { PointChunk } from "./chunks.js";
import type { Engine, HostOptions, Request } from "./engine.js";
import { type HookDefinition, describeHook } from "./hook.js";
import { RasterStream } from "./raster.js";
import { type ReaderDefinition, describeReader } from "./reader.js";
import type { Source } from "./sources.js";
import { type RunResult, Stream, toRunResult } from "./stream.js";
import { type ZonalApi, createZonalApi } from "./zonal.js";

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

/** A recipe's path, URL or name; its YAML; the object that its YAML stands for; or the words of `swathe run`. */
export type Recipe = string | URL | readonly string[] | Record<string, unknown>;

/** The package's functions. */
export interface Api extends ZonalApi {
  read: <const C extends string = string>(source: Source, options?: ReadOptions<C>) => Stream<PointChunk<C>>;
  readRaster: (source: Source, options?: RasterOptions) => RasterStream;
  info: (source: Source, options?: InfoOptions) => Promise<Info>;
  index: (source: Source, options?: Omit<ReadOptions, "region">) => Promise<Indexed>;
  run: (recipe: Recipe, options?: ReadOptions) => Promise<RunResult>;
  explain: (recipe: Recipe, options?: ReadOptions) => Promise<string>;
  catalog: (kind: Catalog, options?: Pick<ReadOptions, "config">) => Promise<Listing>;
  registerReader: (reader: ReaderDefinition) => void;
  registerHook: (hook: HookDefinition) => void;
}

export function createApi(engine: Engine): Api {
  runBatchesOn(engine);
  const ofRecipe = (action: "run" | "explain", recipe: Recipe, options: ReadOptions = {}) =>
    engine.complete({ action, source: [], options, hooks: [], recipe: recipeSource(recipe) });
  return {
    ...createZonalApi(engine),
    read: (source, options) => new Stream(engine, { source, options: { ...options }, hooks: [] }),
    readRaster: (source, options) => new RasterStream(engine, source, { ...options }),
    async info(source, { scan = false, ...options } = {}) {
      return (await engine.complete({ action: scan ? "scan" : "info", source, options, hooks: [] }))
        .result as Info;
    },
    async index(source, options = {}) {
      return (await engine.complete({ action: "index", source, options, hooks: [] })).result as Indexed;
    },
    run: async (recipe, options) => toRunResult(await ofRecipe("run", recipe, options)),
    explain: async (recipe, options) => (await ofRecipe("explain", recipe, options)).result as string,
    catalog: async (kind, options = {}) =>
      (
        await engine.complete({
          action: `catalog ${kind}`,
          source: [],
          options: options as ReadOptions,
          hooks: [],
        })
      ).result as Listing,
    registerReader: (reader) => void engine.readers.push(describeReader(reader)),
    registerHook: (hook) => void engine.hooks.push(describeHook(hook)),
  };
}

function recipeSource(recipe: Recipe): NonNullable<Request["recipe"]> {
  if (Array.isArray(recipe)) return { words: recipe };
  if (typeof recipe !== "string" && !(recipe instanceof URL)) return { document: recipe };
  return String(recipe).includes("\n") ? { text: String(recipe) } : { words: [String(recipe)] };
}
