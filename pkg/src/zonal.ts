import type { ReaderArgs, RunOptions, ZonalOptions } from "../generated/types.js";
import type { Policy } from "./batch-run.js";
import type { Engine } from "./engine.js";
import type { HostOptions } from "./request.js";
import { SwatheError } from "./error.js";
import { type SingleSource, isContents } from "./sources.js";
import type { Spooled } from "./spool.js";
import { NO_AREAS, packAreas } from "./zonal-areas.js";
import { type Aoi, type ZonalBatch, ZonalJob, type ZonalResult, type ZonalRunOptions } from "./zonal-job.js";
import {
  type SourceOptions,
  type StacItem,
  type ZonalSource,
  findSources,
  toZonalSources,
} from "./zonal-sources.js";

type AoiList = Iterable<Aoi> | { features: readonly Aoi[]; crs?: unknown };
/** Areas as values, or the path, URL or contents of a file of them. */
export type Aois = AoiList | string | URL | Blob | Spooled;

export interface ZonalStatsOptions<P extends Policy = Policy>
  extends
    SourceOptions,
    Omit<
      ZonalOptions,
      "asset" | "bands" | "classes" | "columns" | "errors" | "keep" | "label" | "maxWorkers" | "stats"
    >,
    ZonalRunOptions<P>,
    Pick<
      RunOptions,
      | "ext"
      | "fetchGrids"
      | "grids"
      | "memory"
      | "readerArgsFor"
      | "requesterPays"
      | "retries"
      | "s3Endpoint"
      | "trustOrigins"
    >,
    Omit<ReaderArgs, "nodata"> {
  /** Any of min, max, mean, count, sum, std, median, percentile_N, majority, minority, unique, range, nodata, aoi_area, data_area, freq_hist, shares and share_N. Of points: the first eight, range, density and cover. Default: the first four. */
  stats?: readonly string[];
  /** The bands to measure, counted from 1, or text such as `1-12` or `all`. Default: `[1]`. */
  bands?: readonly number[] | string;
  /** For vector layers: the attributes to measure. With none, the features are counted. */
  columns?: readonly string[];
  /** For vector layers: the layer, in a file that has several. */
  layer?: string;
  /** For vector layers: a condition in SQL that features must pass, such as `depth < 30`. */
  where?: string;
  /** For GeoParquet: the column of geometries. Default: the primary one. */
  geometry_column?: string;
  /** The areas' properties to copy into each record. */
  keep?: readonly string[] | "all";
  /** The property that labels each area. Default: its `id`, else its position from 0. */
  label?: string;
  /** A label for each area. */
  labels?: Iterable<unknown>;
}

/** Each raster or layer is a source of its own. Files of points are together one source. */
export interface ZonalCalls {
  /** One area on one source. */
  stats: (aoi: Aoi, options: Omit<ZonalStatsOptions, "errors" | "labels">) => Promise<ZonalResult>;
  /** Every area on every source, area by area. */
  batch: <P extends Policy = "raise">(aois: Aois, options: ZonalStatsOptions<P>) => Promise<ZonalBatch<P>>;
  /** Checks the options and finds the sources, but computes nothing. */
  prepare: <P extends Policy = "raise">(aois: Aois, options: ZonalStatsOptions<P>) => Promise<ZonalJob<P>>;
}

export interface ZonalApi {
  /** `raster` and `points` are the same calls: the sources decide what is measured. `vector` takes them all for layers. */
  zonalStats: { raster: ZonalCalls; points: ZonalCalls; vector: ZonalCalls };
  defaultAsset: (assets: StacItem["assets"]) => Promise<string | null>;
  sourceFromItem: (item: StacItem, options?: { asset?: string }) => Promise<ZonalSource>;
  resolveSources: (options: SourceOptions) => Promise<ZonalSource[]>;
}

export function createZonalApi(engine: Engine): ZonalApi {
  async function prepare<P extends Policy>(given: Aois, { labels, ...options }: ZonalStatsOptions<P>) {
    const { url, sources, search, ...shared } = options;
    const isFile = typeof given === "string" || given instanceof URL || isContents(given);
    const listed = isFile ? undefined : listAreas(given);
    const areas = listed ? packAreas(listed.aois, listed.crs) : (given as SingleSource);
    const ownLabels = labels === undefined ? undefined : listOf(labels, "`labels` is a list");
    if (listed) checkLabels(ownLabels, listed.aois);
    const lists = structuredClone({ stats: shared.stats, bands: shared.bands, columns: shared.columns });
    const kept = { ...shared, ...lists };
    // Areas that are given as values are read before the run only if something there depends on them.
    const isNeeded = isFile || (search ?? shared.label ?? shared.keep);
    const found = await findSources(engine, isNeeded ? areas : NO_AREAS, { ...kept, url, sources, search });
    found.inputs[0] = areas;
    const aois = listed?.aois ?? found.areas;
    checkLabels(ownLabels, aois);
    const own = ownLabels ?? aois.map((aoi, position) => labelOf(aoi, position, listed && shared.label));
    return new ZonalJob<P>(engine, Object.freeze(aois), Object.freeze(own), found, kept);
  }

  async function stats(aoi: Aoi, options: ZonalStatsOptions) {
    const job = await prepare([aoi], options);
    if (job.requestCount !== 1) {
      throw new SwatheError(
        "invalid_argument",
        `\`stats\` takes one source, and \`batch\` ${job.requestCount}`,
      );
    }
    return (await job.run({ errors: "raise" })).at(0) as ZonalResult;
  }

  const resolveSources = async (options: SourceOptions) =>
    toZonalSources(await findSources(engine, NO_AREAS, options));
  const calls: ZonalCalls = {
    stats,
    prepare,
    batch: async (aois, options) => (await prepare(aois, options)).run(),
  };
  const ofLayers = <T extends ZonalStatsOptions>(options: T) => ({
    ...options,
    columns: options.columns ?? [],
  });
  const vector: ZonalCalls = {
    stats: async (aoi, options) => stats(aoi, ofLayers(options)),
    prepare: async (aois, options) => prepare(aois, ofLayers(options)),
    batch: async (aois, options) => calls.batch(aois, ofLayers(options)),
  };
  return {
    zonalStats: { raster: calls, points: calls, vector },
    async defaultAsset(assets) {
      const options = { assets } as HostOptions;
      return (await engine.complete({ action: { type: "defaultAsset" }, options })).result;
    },
    sourceFromItem: async (item, options) =>
      (await resolveSources({ ...options, sources: [item] }))[0] as ZonalSource,
    resolveSources,
  };
}

function listAreas(given: AoiList): { aois: Aoi[]; crs?: unknown } {
  const { features, crs } =
    "features" in Object(given) ? (given as Exclude<AoiList, Iterable<Aoi>>) : { features: given };
  const aois = listOf(
    features,
    "the areas are a list, a FeatureCollection or a file; `stats` takes a single one",
  );
  if (typeof aois[0] === "number") throw new TypeError("the areas are a list of positions, not one position");
  return { aois: aois as Aoi[], crs };
}

function checkLabels(labels: unknown[] | undefined, aois: readonly Aoi[]): void {
  if (labels && labels.length !== aois.length) {
    throw new SwatheError(
      "invalid_argument",
      `there are ${labels.length} \`labels\` for ${aois.length} areas`,
    );
  }
}

function listOf(values: unknown, message: string): unknown[] {
  if (typeof values === "string" || !(Symbol.iterator in Object(values))) throw new TypeError(message);
  return [...(values as Iterable<unknown>)];
}

function labelOf(aoi: Aoi, position: number, property: string | undefined): unknown {
  const { id, properties } = Object(aoi) as { id?: unknown; properties?: Record<string, unknown> | null };
  return property === undefined ? (id ?? position) : (properties?.[property] ?? null);
}
