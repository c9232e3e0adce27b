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
import { runBatchesOn } from "./batch-window.js";
import type { PointChunk } from "./chunks.js";
import { Engine, type HostOptions, type Request } from "./engine.js";
import { type HookDefinition, describeHook } from "./hook.js";
import { checkOptions } from "./options.js";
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

export const engine = new Engine(runtime);
runBatchesOn(engine);
const zonal = createZonalApi(engine);

/**
 * Opens a stream of points from files, directories, globs, URLs or bytes.
 * @example await read("tile.laz").pipe("grid", { inc: 1, output: "dem.tif" }).run();
 */
export function read<const C extends string = string>(
  source: Source,
  options?: ReadOptions<C>,
): Stream<PointChunk<C>> {
  return new Stream(engine, { source, options: { ...options }, hooks: [] });
}

/**
 * Opens a stream of a raster's cells, a window at a time.
 * @example for await (const { first, size, bands } of readRaster("dem.tif")) use(bands[0].values);
 */
export function readRaster(source: Source, options?: RasterOptions): RasterStream {
  return new RasterStream(engine, source, { ...options });
}

/**
 * Statistics of rasters within areas.
 * @example (await zonalStats.raster.stats(polygon, { url: "dem.tif" })).stats.band_1.mean;
 */
export const zonalStats: ZonalApi["zonalStats"] = zonal.zonalStats;

/** Of a STAC item's `assets`, the key of the first with the role `data`, else of the first. */
export const defaultAsset: ZonalApi["defaultAsset"] = zonal.defaultAsset;

/** The raster of a STAC item, with its provenance. */
export const sourceFromItem: ZonalApi["sourceFromItem"] = zonal.sourceFromItem;

/** The rasters that a URL, a list or a STAC search stands for. */
export const resolveSources: ZonalApi["resolveSources"] = zonal.resolveSources;

/** Describes a source from its metadata, or with `scan` from every point or cell. */
export function info(source: Source, { scan = false, ...options }: InfoOptions = {}): Promise<Info> {
  return ask(scan ? "scan" : "info", source, options);
}

/** Gives each file of a source a sidecar, which lets a later region skip files and chunks. */
export function index(source: Source, options: Omit<ReadOptions, "region"> = {}): Promise<Indexed> {
  return ask("index", source, options);
}

/**
 * Runs a recipe. `options` outrank its own.
 * @example await run("recipe.yaml", { region: [-124.1, -123.9, 44.58, 44.64], outdir: "out" });
 */
export async function run(recipe: Recipe, options: ReadOptions = {}): Promise<RunResult> {
  return toRunResult(
    await engine.complete({ action: "run", source: [], options, hooks: [], recipe: recipeSource(recipe) }),
  );
}

/** Checks a recipe, and gives its plan as YAML without running it. */
export function explain(recipe: Recipe, options: ReadOptions = {}): Promise<string> {
  return ask("explain", [], options, recipeSource(recipe));
}

/** Lists the hooks, presets, modules, bundles, readers, profiles or recipes, each with its origin. */
export async function catalog(kind: Catalog, options: Pick<ReadOptions, "config"> = {}): Promise<Listing> {
  checkOptions("catalog()", options, ["config", "signal", "files"]);
  return ask(`catalog ${kind}`, [], options as ReadOptions);
}

/** Adds a class that extends `BaseReader`. It outranks the built-in readers, and any added before. */
export function registerReader(reader: ReaderDefinition): void {
  engine.readers.push(describeReader(reader));
}

/**
 * Adds a hook, which recipes, presets and `pipe()` can then name. It outranks any of its name added before.
 * @example registerHook({ name: "lift", stage: "stream", run: (chunk) => ({ ...chunk, z: chunk.z.map((z) => z + 1) }) });
 */
export function registerHook(hook: HookDefinition): void {
  engine.hooks.push(describeHook(hook));
}

async function ask<Answer>(
  action: Request["action"],
  source: Source,
  options: HostOptions,
  recipe?: Request["recipe"],
) {
  return (await engine.complete({ action, source, options, hooks: [], recipe })).result as Answer;
}

function recipeSource(recipe: Recipe): NonNullable<Request["recipe"]> {
  if (Array.isArray(recipe)) return { words: recipe };
  if (typeof recipe !== "string" && !(recipe instanceof URL)) return { document: recipe };
  return String(recipe).includes("\n") ? { text: String(recipe) } : { words: [String(recipe)] };
}
