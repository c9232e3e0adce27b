import { runtime } from "#runtime";

import type {
  Catalog,
  Indexed,
  Info,
  Listing,
  ReaderArgs,
  RunOptions,
  WindowOptions,
} from "../generated/types.js";
import { runBatchesOn } from "./batch-run.js";
import type { PointChunk } from "./chunks.js";
import { Engine } from "./engine.js";
import { type HookDefinition, describeHook } from "./hook.js";
import { checkOptions } from "./options.js";
import { RasterStream } from "./raster.js";
import { type ReaderDefinition, describeReader } from "./reader.js";
import type { HostOptions, RecipeSource } from "./request.js";
import type { Source } from "./sources.js";
import { type ByteStream, type SpoolOptions, Spooled, deferErrors } from "./spool.js";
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

export const engine = new Engine(runtime);
runBatchesOn(engine.modules);
const zonal = createZonalApi(engine);

/**
 * Opens a stream of points from files, directories, globs, URLs or bytes.
 * @example await read("tile.laz").pipe("grid", { inc: 1, output: "dem.tif" }).run();
 */
export function read<const C extends string = string>(
  source: Source,
  options?: ReadOptions<C>,
): Stream<PointChunk<C>> {
  deferErrors(source);
  return new Stream(engine, { source, options: { ...options }, hooks: [] });
}

/**
 * Opens a stream of a raster's cells, a window at a time.
 * @example for await (const { first, size, bands } of readRaster("dem.tif")) use(bands[0].values);
 */
export function readRaster(source: Source, options?: RasterOptions): RasterStream {
  deferErrors(source);
  return new RasterStream(engine, source, { ...options });
}

/**
 * Statistics of rasters within areas.
 * @example (await zonalStats.raster.stats(polygon, { url: "dem.tif" })).stats.band_1.mean;
 */
export const zonalStats: ZonalApi["zonalStats"] = zonal.zonalStats;

/** The key of a STAC item's default asset: the first with the role `data`, or else the first. */
export const defaultAsset: ZonalApi["defaultAsset"] = zonal.defaultAsset;

/** The raster of a STAC item, with its provenance. */
export const sourceFromItem: ZonalApi["sourceFromItem"] = zonal.sourceFromItem;

/** The rasters that a URL, a list or a STAC search stands for. */
export const resolveSources: ZonalApi["resolveSources"] = zonal.resolveSources;

/** Copies a stream to a temporary file, which is a source for any number of runs. Close it after the last. */
export async function spool(stream: ByteStream, options: SpoolOptions = {}): Promise<Spooled> {
  checkOptions("spool()", options, ["name", "maxBytes", "signal"]);
  return Spooled.of(runtime, stream, options);
}

/** Describes a source from its metadata, or with `scan` from every point or cell. */
export async function info(source: Source, { scan = false, ...options }: InfoOptions = {}): Promise<Info> {
  return (await engine.complete({ action: { type: "info", scan: Boolean(scan) }, source, options })).result;
}

/** Gives each file of a source a sidecar, which lets a later region skip files and chunks. */
export async function index(source: Source, options: Omit<ReadOptions, "region"> = {}): Promise<Indexed> {
  return (await engine.complete({ action: { type: "index" }, source, options })).result;
}

/**
 * Runs a recipe. `options` outrank its own.
 * @example await run("recipe.yaml", { region: [-124.1, -123.9, 44.58, 44.64], outdir: "out" });
 */
export async function run(recipe: Recipe, options: ReadOptions = {}): Promise<RunResult> {
  const action = { type: "run", stream: false } as const;
  return toRunResult(await engine.complete({ action, options, recipe: recipeSource(recipe) }));
}

/** Checks a recipe, and gives its plan as YAML without running it. */
export async function explain(recipe: Recipe, options: ReadOptions = {}): Promise<string> {
  return (await engine.complete({ action: { type: "explain" }, options, recipe: recipeSource(recipe) }))
    .result;
}

/** Lists the hooks, presets, modules, bundles, readers, profiles or recipes, each with its origin. */
export async function catalog(kind: Catalog, options: Pick<ReadOptions, "config"> = {}): Promise<Listing> {
  checkOptions("catalog()", options, ["config", "signal", "files"]);
  return (await engine.complete({ action: { type: "catalog", kind }, options: options as ReadOptions }))
    .result;
}

/** Adds a class that extends `BaseReader`. It outranks the built-in readers, and any added before. */
export function registerReader(reader: ReaderDefinition): void {
  engine.readers.push(describeReader(reader));
}

/**
 * Adds a hook, which recipes, presets and `pipe()` can then name. It outranks any of its name added before.
 * @example registerHook({ name: "lift", stage: "stream", run: (chunk) => ({ ...chunk, z: chunk.z.map((z) => z + 1) }) });
 */
export function registerHook<const ArgName extends string = string>(hook: HookDefinition<ArgName>): void {
  engine.hooks.push(describeHook(hook));
}

function recipeSource(recipe: Recipe): RecipeSource {
  if (Array.isArray(recipe)) return { words: recipe };
  if (typeof recipe !== "string" && !(recipe instanceof URL)) return { document: recipe };
  return String(recipe).includes("\n") ? { text: String(recipe) } : { words: [String(recipe)] };
}
