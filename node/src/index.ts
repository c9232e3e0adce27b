import { type Api, createApi } from "../../pkg/src/api.js";
import { Engine } from "../../pkg/src/engine.js";
import { command } from "./command.js";
import { Plugins } from "./plugins.js";
import { nodeRuntime } from "./runtime.js";

export * from "../../pkg/src/index.js";

const engine = new Engine(nodeRuntime);
const api = createApi(engine);
const plugins = new Plugins(engine);

/**
 * Opens a stream of points from files, directories, globs, URLs or bytes.
 * @example await read("tile.laz").pipe("grid", { inc: 1, output: "dem.tif" }).run();
 */
export const read: Api["read"] = api.read;

/**
 * Opens a stream of a raster's cells, a window at a time.
 * @example for await (const { first, size, bands } of readRaster("dem.tif")) use(bands[0].values);
 */
export const readRaster: Api["readRaster"] = api.readRaster;

/**
 * Statistics of rasters within areas.
 * @example (await zonalStats.raster.stats(polygon, { url: "dem.tif" })).stats.band_1.mean;
 */
export const zonalStats: Api["zonalStats"] = api.zonalStats;

/** Of a STAC item's `assets`, the key of the first with the role `data`, else of the first. */
export const defaultAsset: Api["defaultAsset"] = api.defaultAsset;

/** The raster of a STAC item, with its provenance. */
export const sourceFromItem: Api["sourceFromItem"] = api.sourceFromItem;

/** The rasters that a URL, a list or a STAC search stands for. */
export const resolveSources: Api["resolveSources"] = api.resolveSources;

/** Describes a source from its metadata, or with `scan` from every point or cell. */
export const info: Api["info"] = api.info;

/** Gives each file of a source a sidecar, which lets a later region skip files and chunks. */
export const index: Api["index"] = api.index;

/** Adds a class that extends `BaseReader`. It outranks the built-in readers, and any added before. */
export const registerReader: Api["registerReader"] = api.registerReader;

/**
 * Runs a recipe. `options` outrank its own.
 * @example await run("recipe.yaml", { region: [-124.1, -123.9, 44.58, 44.64], outdir: "out" });
 */
export const run: Api["run"] = api.run;

/** Checks a recipe, and gives its plan as YAML without running it. */
export const explain: Api["explain"] = api.explain;

/** Lists the hooks, presets, modules, bundles, readers, profiles or recipes, each with its origin. */
export const catalog: Api["catalog"] = api.catalog;

/**
 * Adds a hook, which recipes, presets and `pipe()` can then name. It outranks any of its name added before.
 * @example registerHook({ name: "lift", stage: "stream", run: (chunk) => ({ ...chunk, z: chunk.z.map((z) => z + 1) }) });
 */
export const registerHook: Api["registerHook"] = api.registerHook;

/** Adds the hooks, readers, presets and profiles that a package declares. Give its name, or the path of its folder. */
export const loadPlugin = (name: string): Promise<void> => plugins.load(name);

/** @internal What the package's `bin` runs. It is here so that plugins which import `swathe` share its engine. */
export const _command = (words: string[]): Promise<number> => command(words, engine, plugins);
